// SPDX-License-Identifier: MIT
#include "tools/patch/watch.h"

/* Code that is neither ours nor the file's is given so many checks to be filled in. */
#define MOVE_CHECKS 10

static void warn_of_loss(const struct target *target, const struct placement *placement)
{
	session_warn(target->patcher->session,
		     "The program dropped, replaced or reloaded code of %s, and the probes in it. "
		     "The counts of those functions are partial.",
		     binary_name(placement->choice->plan->binary));
}

static void make_good(struct target *target, struct placement *placement, bool repair)
{
	struct text_job job = target_job(target);
	g_autoptr(GError) error = NULL;

	job.late = true;
	job.observe = !repair;
	warn_of_loss(target, placement);
	if (!text_update(placement, &job, &error))
		target_give_up(target, placement, error->message);
}

/* Its code is also gone once it has been unloaded, or its process has ended or exec'd. */
static bool is_loaded(struct target *target, const struct placement *placement)
{
	return modules_still_have(&target->modules, target->memory, placement->choice->plan->binary,
				  placement->bias);
}

void watch_check(struct target *target, bool repair)
{
	for (unsigned int i = 0; !target->guest && i < target->placements->len; i++) {
		struct placement *placement = placement_at(target->placements, i);
		enum text_state state;

		if (placement->failed)
			continue;
		state = text_check(placement, target->memory);
		if (state != TEXT_PATCHED && !is_loaded(target, placement))
			continue;
		/* This may be the middle of a move; see watch_remapped(). */
		placement->moving =
			state == TEXT_FOREIGN && repair && placement->waits++ < MOVE_CHECKS;
		if (placement->moving)
			continue;
		placement->waits = 0;
		if (state != TEXT_PATCHED)
			make_good(target, placement, repair);
	}
}

/*
 * To move its code to huge pages, a program maps empty memory over it and then fills that, from a
 * copy that has the probes or from the file. Which it is shows only afterwards.
 */
void watch_remapped(struct target *target, struct patch_range range)
{
	for (unsigned int i = 0; i < target->placements->len; i++) {
		struct placement *placement = placement_at(target->placements, i);
		enum text_state state;

		if (placement->failed || !text_overlaps(placement, range))
			continue;
		state = text_check(placement, target->memory);
		placement->moving = state == TEXT_FOREIGN;
		if (state == TEXT_ORIGINAL)
			make_good(target, placement, true);
	}
}

bool watch_will_write(struct target *target, struct patch_range range)
{
	bool any = false;

	for (unsigned int i = 0; i < target->placements->len; i++) {
		const struct placement *placement = placement_at(target->placements, i);
		const char *name = binary_name(placement->choice->plan->binary);
		g_autoptr(GError) error = NULL;

		/* A copy with all its edits may be about to come back, and needs the others too. */
		if (placement->moving || !text_yield(placement, range))
			continue;
		any = true;
		if (target_update(target, placement->choice, &error))
			session_warn(
				target->patcher->session,
				"The program made code of %s writable, so the functions there lost "
				"their probes.",
				name);
		else
			session_warn(
				target->patcher->session,
				"The program made code of %s writable, and the probes in it cannot "
				"be taken out: %s. If it fails, use --skip %s.",
				name, error->message, name);
	}
	return any;
}

void watch_end(struct target *target)
{
	for (unsigned int i = 0; i < target->placements->len; i++) {
		struct placement *placement = placement_at(target->placements, i);

		if (!placement->moving)
			continue;
		warn_of_loss(target, placement);
		choice_mark_partial(placement->choice);
	}
}
