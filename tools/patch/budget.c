// SPDX-License-Identifier: MIT
#include "tools/patch/budget.h"

#include "lib/record/record.h"
#include "tools/live/live.h"

/* Less than this much time on a CPU, a few milliseconds, is too little to judge by. */
#define MIN_TICKS 10000000

/* Aim below the budget: what was overspent must be made up, and probes also cost unseen. */
#define AIM 0.5
#define TOLERANCE 0.75

/* A function that is called this rarely in a step does not owe its cost to its calls. */
#define MIN_CALLS 200

/* @calls maps keys to their calls at the last step. */
struct budget {
	uint64_t ticks, overhead;
	GHashTable *calls;
};

struct suspect {
	uint64_t key, calls;
};

struct budget *budget_new(void)
{
	struct budget *budget = g_new0(struct budget, 1);

	budget->calls = g_hash_table_new(NULL, NULL);
	return budget;
}

void budget_free(struct budget *budget)
{
	if (!budget)
		return;
	g_hash_table_unref(budget->calls);
	g_free(budget);
}

/* Each thread's calls come apart. */
static void add_calls(void *context, uint64_t key, uint64_t calls,
		      G_GNUC_UNUSED uint64_t self_ticks)
{
	calls += GPOINTER_TO_SIZE(g_hash_table_lookup(context, GSIZE_TO_POINTER(key)));
	g_hash_table_insert(context, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(calls));
}

static int by_calls(const void *a, const void *b)
{
	const struct suspect *left = a, *right = b;

	return (left->calls < right->calls) - (left->calls > right->calls);
}

/* The functions that were called since the last step, the hottest first. */
static GArray *count_calls(struct budget *budget, struct live *live, uint64_t *total)
{
	GArray *suspects = g_array_new(false, false, sizeof(struct suspect));
	GHashTable *now = g_hash_table_new(NULL, NULL);
	GHashTableIter each;
	void *key, *calls;

	live_each_function(live, add_calls, now);
	g_hash_table_iter_init(&each, now);
	while (g_hash_table_iter_next(&each, &key, &calls)) {
		uint64_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(budget->calls, key));
		struct suspect suspect = { GPOINTER_TO_SIZE(key),
					   GPOINTER_TO_SIZE(calls) - before };

		if (GPOINTER_TO_SIZE(calls) <= before)
			continue;
		*total += suspect.calls;
		g_array_append_val(suspects, suspect);
	}
	g_hash_table_unref(budget->calls);
	budget->calls = now;
	g_array_sort(suspects, by_calls);
	return suspects;
}

static uint8_t *flags_in(const struct placement *placement, uint64_t key)
{
	const struct plan *plan = placement->choice->plan;
	uint32_t index;

	if (!(key & RECORD_SITE)) {
		index = plan_find_function(plan, key - placement->bias);
		return index == PLAN_NONE ? NULL : &placement->choice->functions[index];
	}
	for (index = 0; index < plan->imports->len; index++) {
		if (placement->area +
			    g_array_index(plan->imports, struct plan_import, index).site ==
		    (key & ~RECORD_SITE))
			return &placement->choice->imports[index];
	}
	return NULL;
}

static bool switch_off(struct target *target, uint64_t key, GHashTable *changed)
{
	for (unsigned int i = 0; i < target->placements->len; i++) {
		struct placement *placement =
			&g_array_index(target->placements, struct placement, i);
		uint8_t *flags = flags_in(placement, key);

		if (flags && !(*flags & CHOICE_INSISTED) && choice_switch(flags, false)) {
			g_hash_table_add(changed, placement->choice);
			return true;
		}
	}
	return false;
}

void budget_step(struct budget *budget, struct target *target, double percent, GHashTable *changed)
{
	struct live *live = process_live(target->process);
	g_autoptr(GArray) suspects = NULL;
	uint64_t ticks, overhead, calls = 0;
	double spent, own, per_call;

	if (!live)
		return;
	live_cost(live, &ticks, &overhead);
	if (ticks < budget->ticks + MIN_TICKS)
		return;
	spent = (double)overhead - (double)budget->overhead;
	own = MAX(ticks - budget->ticks - spent, 0);
	budget->ticks = ticks;
	budget->overhead = overhead;
	suspects = count_calls(budget, live, &calls);
	if (!calls || spent <= own * percent / 100 * TOLERANCE)
		return;

	if (!target->scanned)
		target_scan(target);
	per_call = spent / calls;
	for (unsigned int i = 0; i < suspects->len && spent > own * percent / 100 * AIM; i++) {
		const struct suspect *suspect = &g_array_index(suspects, struct suspect, i);

		if (suspect->calls >= MIN_CALLS && switch_off(target, suspect->key, changed))
			spent -= suspect->calls * per_call;
	}
}
