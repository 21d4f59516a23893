// SPDX-License-Identifier: MIT
/* The way into programs that were built with no thought of percall. */
#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "tools/inject/inject.h"
#include "tools/live/live.h"
#include "tools/patch/access.h"
#include "tools/patch/budget.h"
#include "tools/patch/handlers.h"
#include "tools/patch/requests.h"
#include "tools/patch/watch.h"
#include "tools/profile/profile.h"
#include "tools/runtime/detect.h"
#include "tools/util/memory.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

/* The time between two looks at the budget, which doubles while all is well. */
#define BUDGET_SOON_US 4000
#define BUDGET_LATE_US 20000
/* Looking for lost probes takes at most one part in this many of a CPU. */
#define CHECK_PACE 100
#define UNPROBED_JUMP "[jump to unprobed code]"

#ifdef __x86_64__
#define CAN_PATCH true
#else
#define CAN_PATCH false
#endif

extern const struct way patch_way;

/**
 * struct state
 * @timer:	paces --overhead, and is -1 without it
 * @next_check:	the index of the process to look at next for lost probes, at @next_check_us
 */
struct state {
	struct patcher patcher;
	int timer;
	int64_t budget_wait_us, next_scan_us, next_check_us;
	unsigned int next_check;
};

static struct target *target_of(struct process *process)
{
	return *process_data(process, &patch_way);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its first argument */
#define for_each_target(target, state)                                                          \
	for (unsigned int i_ = 0; i_ < session_processes((state)->patcher.session)->len; i_++)  \
		for (struct target *target =                                                    \
			     target_of(session_processes((state)->patcher.session)->pdata[i_]); \
		     target && !target->hands_off; target = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

static void set_timer(struct state *state, int64_t us)
{
	const struct itimerspec once = { .it_value = { us / G_USEC_PER_SEC,
						       us % G_USEC_PER_SEC * 1000 } };

	timerfd_settime(state->timer, 0, &once, NULL);
}

static void start_timer(struct state *state)
{
	state->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (state->timer < 0)
		return;
	state->budget_wait_us = BUDGET_SOON_US;
	set_timer(state, BUDGET_SOON_US);
	session_watch(state->patcher.session, state->timer);
}

static bool patch_open(struct session *session, void **opened, G_GNUC_UNUSED GError **error)
{
	const struct session_settings *settings = session_settings(session);
	struct state *state;

	if (settings->mode == SESSION_SAMPLE)
		return true;
	*opened = state = g_new0(struct state, 1);
	state->patcher.session = session;
	state->patcher.choices =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)choice_free);
	state->timer = -1;
	if (settings->overhead_percent > 0)
		start_timer(state);
	return true;
}

static void patch_close(void *opened)
{
	struct state *state = opened;

	if (state->timer >= 0) {
		session_unwatch(state->patcher.session, state->timer);
		close(state->timer);
	}
	g_hash_table_unref(state->patcher.choices);
	g_free(state);
}

static bool patch_spawned(void *opened, pid_t pid, GError **error)
{
	struct state *state = opened;

	return !CAN_PATCH || !session_may_sample_instead(state->patcher.session) ||
	       access_try(pid, error);
}

/*
 * A debugger finds instructions by the file's tables, and a breakpoint that it puts in the middle
 * of a jump sends the program astray. Tracers such as strace set none.
 */
static bool is_being_debugged(struct session *session, const struct process *process)
{
	long tracer = proc_status_number(process->pid, "TracerPid");
	g_autofree char *name = tracer > 0 ? proc_read(tracer, "comm", NULL) : NULL;

	if (!name || (!strstr(name, "gdb") && !strstr(name, "lldb")))
		return false;
	session_warn(session,
		     "A program that runs under %s has no probes, since a breakpoint in one would "
		     "crash it; --mode sample works.",
		     g_strchomp(name));
	return true;
}

static struct target *adopt(struct state *state, struct process *process, GError **error)
{
	struct target *target = target_new(&state->patcher, process, error);
	enum runtime_kind runtime;

	if (!target)
		return NULL;
	runtime = runtime_detect(process->pid);
	/* With no preload library, only hooks can see a seccomp filter coming. */
	target->libc_only = runtime == RUNTIME_JVM && process->attached;
	/* A runtime's agent measures its methods, and its own code is full of surprises. */
	target->hands_off =
		process->program.go || (runtime != RUNTIME_NONE && !target->libc_only) ||
		(!process->forked_from && is_being_debugged(state->patcher.session, process));
	/* A fork's modules should have their probes, and an exec after attaching is found late. */
	target->late = process->forked_from || (process->attached && process->serial);
	*process_data(process, &patch_way) = target;
	return target;
}

/* A fork has its probes already. It is looked at only if they have to change. */
static void patch_appeared(void *opened, struct process *process)
{
	struct state *state = opened;

	if (process->forked_from && CAN_PATCH &&
	    !session_is_short_of_descriptors(state->patcher.session))
		adopt(state, process, NULL);
}

static void patch_started(void *opened, struct process *process)
{
	struct state *state = opened;
	g_autoptr(GError) error = NULL;

	if (!target_of(process) && CAN_PATCH && !adopt(state, process, &error))
		session_warn(state->patcher.session, "Some programs have no probes: %s.",
			     error->message);
}

static int patch_request(void *opened, struct process *process, struct request *request)
{
	struct target *target;

	patch_started(opened, process);
	target = target_of(process);
	return target && !target->hands_off ? requests_answer(target, request) : -EPERM;
}

/* Has an attached process map the areas that its new modules need, and patches those. */
static bool catch_up(struct target *target, GError **error)
{
	g_autofree struct inject_request *requests = NULL;
	g_autofree struct patch_order *orders = NULL;
	size_t count, made;

	target_scan(target);
	target_warn_if_blind(target);
	if (!target->waiting->len)
		return true;
	orders = g_new(struct patch_order, target->waiting->len);
	count = target_orders(target, orders, target->waiting->len);
	requests = g_new(struct inject_request, count);
	for (size_t i = 0; i < count; i++)
		requests[i] = (struct inject_request){
			.args = { orders[i].identity, orders[i].module_start, orders[i].module_end,
				  orders[i].code_end, orders[i].nr_rows }
		};
	made = inject_calls(target->process->pid, target->image, target->reserve, requests, count,
			    error);
	for (size_t i = 0; i < made; i++)
		target_place(target, requests[i].result);
	target_install(target, false);
	return made == count;
}

/* An attached process cannot tell us what it loads, so a new module may have run by now. */
static void find_late_modules(struct target *target)
{
	g_autoptr(GError) error = NULL;
	uint64_t unloads = 0;

	/* This is read first, so the list that is read next shows the outcome of each. */
	memory_read(target->memory, target->unloads, &unloads, sizeof(unloads));
	target->late = true;
	catch_up(target, &error);
	if (proc_image(target->process->pid) != target->image)
		return;
	if (unloads > target->unloads_seen && target->modules.at_rest && !target->modules.hidden)
		session_note(
			target->patcher->session,
			"A library was loaded and unloaded within 0.1 s, which is too quick for "
			"attach to count its calls.");
	for (unsigned int i = 0; error && i < target->waiting->len; i++)
		target_give_up(target, placement_at(target->waiting, i), error->message);
}

static bool was_launched_by_percall(const struct target *target)
{
	g_autofree char *maps = proc_maps(target->process->pid);

	return maps && strstr(maps, "/libpercall-preload.so");
}

/* Handlers are seen to before the first probe can run, and again for any that were set meanwhile.
 */
static bool patch_running(struct target *target, GError **error)
{
	if (target->guest || target->process->forked_from)
		return catch_up(target, error);
	if (!handlers_set(target, PATCH_SIGNALS_EARLY, error))
		return false;
	if (catch_up(target, error))
		return handlers_set(target, PATCH_SIGNALS_ON, error);
	handlers_set(target, PATCH_SIGNALS_OFF, NULL);
	return false;
}

static bool patch_attach(void *opened, struct process *process, GError **error)
{
	struct state *state = opened;
	g_autoptr(GError) cause = NULL;
	struct target *target;

	if (!process || program_obstacle(&process->program) || !CAN_PATCH)
		return true;
	target = adopt(state, process, &cause);
	if (target) {
		target->guest =
			was_launched_by_percall(target) || live_shared(process_live(process));
		if (target->hands_off)
			return true;
		if (patch_running(target, &cause)) {
			/* A fork has had its probes all along, but they were idle until now. */
			for (unsigned int i = 0; target->late && i < target->placements->len; i++)
				choice_mark_partial(placement_at(target->placements, i)->choice);
			return true;
		}
	}
	if (target && target->libc_only) {
		session_warn(state->patcher.session,
			     "A seccomp filter that the JVM sets now is not foreseen: %s.",
			     cause->message);
		return true;
	}
	/* Its own probes need no ptrace. */
	if ((target && target->placements->len) ||
	    session_may_sample_instead(state->patcher.session)) {
		g_propagate_error(error, g_steal_pointer(&cause));
		return false;
	}
	session_warn(state->patcher.session, "No code was patched: %s.", cause->message);
	if (target)
		target->hands_off = true;
	return true;
}

static bool spread(struct state *state, const struct choice *choice, GError **error)
{
	for_each_target(target, state) {
		g_autoptr(GError) cause = NULL;

		if (!target->scanned)
			target_scan(target);
		if (target_update(target, choice, &cause) || !proc_is_alive(target->process->pid))
			continue;
		g_propagate_error(error, g_steal_pointer(&cause));
		return false;
	}
	return true;
}

/* Returns whether to look again soon. */
static bool keep_budget(struct state *state, double percent)
{
	g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
	g_autoptr(GError) error = NULL;
	GHashTableIter each;
	bool soon = false;
	void *choice;

	for_each_target(target, state) {
		if (target->guest)
			continue;
		if (!target->budget)
			target->budget = budget_new();
		soon |= budget_step(target->budget, target, percent, changed);
	}
	g_hash_table_iter_init(&each, changed);
	while (g_hash_table_iter_next(&each, &choice, NULL) && spread(state, choice, &error))
		session_note(
			state->patcher.session,
			"To keep the overhead within %g%%, the most called functions lost their "
			"probes. Their counts are partial, and their later time is their callers'.",
			percent);
	if (error)
		session_warn(state->patcher.session, "--overhead cannot take probes out: %s.",
			     error->message);
	return soon;
}

/* Most ways to lose probes are reported at once under "run". This finds the others. */
static void check_some(struct state *state, int64_t start_us)
{
	const GPtrArray *processes = session_processes(state->patcher.session);
	int64_t spent_us = 0;

	for (unsigned int left = processes->len;
	     left && spent_us < SESSION_STEP_MS * 1000 / CHECK_PACE; left--) {
		struct target *target =
			target_of(processes->pdata[state->next_check++ % processes->len]);

		if (target && !target->hands_off && !target->asker) {
			if (!target->scanned && target->started)
				target_scan(target);
			watch_check(target, true);
		}
		spent_us = g_get_monotonic_time() - start_us;
	}
	state->next_check_us = start_us + MAX(spent_us * CHECK_PACE, SESSION_STEP_MS * 1000 / 2);
}

static void patch_step(void *opened)
{
	struct state *state = opened;
	double percent = session_settings(state->patcher.session)->overhead_percent;
	int64_t start_us = g_get_monotonic_time();
	uint64_t expirations;

	if (state->timer >= 0 && read(state->timer, &expirations, sizeof(expirations)) > 0) {
		clock_t before = clock();

		state->budget_wait_us = keep_budget(state, percent)
						? BUDGET_SOON_US
						: MIN(2 * state->budget_wait_us, BUDGET_LATE_US);
		/* Our own share of a CPU stays small, however large the trees are. */
		set_timer(state,
			  CLAMP(2 * (clock() - before), state->budget_wait_us, G_USEC_PER_SEC));
	}

	if (!session_is_launched(state->patcher.session) && start_us >= state->next_scan_us) {
		state->next_scan_us = start_us + SESSION_STEP_MS * 1000;
		for_each_target(target, state) {
			if (!target->libc_only)
				find_late_modules(target);
		}
	}
	if (start_us >= state->next_check_us)
		check_some(state, g_get_monotonic_time());
}

/* A child that is found has its counts marked. Of one that ends sooner, this is the only trace. */
static void note_forks(struct profile *profile)
{
	for (uint32_t i = 0; i < profile->nr_functions; i++)
		if (!strcmp(profile->functions[i].name, "fork"))
			profile_note(
				profile,
				"The process forked. Counts lack the calls that a child made in "
				"its first 0.2 s, before attach could find it.");
}

static void patch_snapshot(void *opened, struct profile *profile)
{
	struct state *state = opened;
	GHashTableIter each;
	void *choice;

	for_each_target(target, state) {
		if (target->guest)
			target_update(target, NULL, NULL);
	}
	g_hash_table_iter_init(&each, state->patcher.choices);
	while (g_hash_table_iter_next(&each, NULL, &choice)) {
		if (choice)
			choice_report(choice, profile, session_is_launched(state->patcher.session));
	}
	if (!session_is_launched(state->patcher.session))
		note_forks(profile);
	if (!CAN_PATCH && !profile->nr_paths)
		profile_note(
			profile,
			"Only x86-64 code can be patched. Elsewhere, build with "
			"-finstrument-functions or use percall's macros; --mode sample needs neither.");
	for (uint32_t i = 0; i < profile->nr_paths; i++) {
		const struct profile_path *path = &profile->paths[i];

		if (path->parent == PROFILE_NONE ||
		    strcmp(profile->functions[path->function].name, UNPROBED_JUMP) != 0)
			continue;
		profile->functions[profile->paths[path->parent].function].flags |=
			FUNCTION_ESTIMATED;
		profile_note(profile,
			     "A call that ends in a " UNPROBED_JUMP " is timed up to that jump; "
			     "the rest is its caller's time.");
	}
}

static int patch_set_probe(void *opened, const struct profile *snapshot, uint32_t function, bool on,
			   GError **error)
{
	struct state *state = opened;
	GHashTableIter each;
	int found = 0;
	void *choice;

	g_hash_table_iter_init(&each, state->patcher.choices);
	while (g_hash_table_iter_next(&each, NULL, &choice)) {
		uint8_t *flags = choice ? choice_find(choice, snapshot, function) : NULL;

		if (!flags)
			continue;
		found = 1;
		for_each_target(target, state) {
			if (!target->guest)
				continue;
			fail(error, "another percall chooses the probes of process %d",
			     target->process->pid);
			return -1;
		}
		*flags = (*flags & ~CHOICE_INSISTED) | (on ? CHOICE_INSISTED : 0);
		if (choice_switch(flags, on) && !spread(state, choice, error))
			return -1;
	}
	return found;
}

static void patch_ended(G_GNUC_UNUSED void *opened, struct process *process,
			G_GNUC_UNUSED struct profile *totals)
{
	struct target *target = target_of(process);

	if (!target)
		return;
	watch_end(target);
	budget_free(target->budget);
	target_free(target);
	*process_data(process, &patch_way) = NULL;
}

static void patch_detach(void *opened)
{
	struct state *state = opened;

	for_each_target(target, state) {
		struct live *live = process_live(target->process);
		g_autoptr(GError) error = NULL;

		if (target->guest)
			target_update(target, NULL, NULL);
		watch_check(target, false);
		if ((live && live_shared(live)) ||
		    (target->guest && was_launched_by_percall(target)))
			continue;
		if (!target->scanned)
			target_scan(target);
		if ((!target_restore(target, &error) ||
		     !handlers_set(target, PATCH_SIGNALS_OFF, &error)) &&
		    proc_is_alive(target->process->pid))
			session_warn(state->patcher.session,
				     "Process %d keeps some of its probes, which are idle now: %s.",
				     target->process->pid, error->message);
	}
}

const struct way patch_way = {
	.requests = PERCALL_LINK_PATCH,
	.open = patch_open,
	.spawned = patch_spawned,
	.appeared = patch_appeared,
	.started = patch_started,
	.request = patch_request,
	.attach = patch_attach,
	.step = patch_step,
	.snapshot = patch_snapshot,
	.set_probe = patch_set_probe,
	.ended = patch_ended,
	.detach = patch_detach,
	.close = patch_close,
};
