// SPDX-License-Identifier: MIT
#include "tools/runtime/budget.h"

#include "lib/jvm/versions.h"
#include "tools/live/live.h"
#include "tools/profile/profile.h"

/* Each change stops the VM and throws compiled code away: make few, and aim low. */
#define INTERVAL_US 400000
#define AIM 0.5
#define MIN_TICKS 50000000
#define MIN_CALLS 20000 /* fewer cost less than rewriting their class does */

struct candidate {
	const struct profile_function *function;
	uint64_t calls;
};

static int most_calls_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return (a->calls < b->calls) - (a->calls > b->calls);
}

/* Takes out the fewest methods that make @share of the calls in @recent. */
static void shed(const struct profile *recent, double share, struct agent *agent)
{
	g_autofree struct candidate *candidates =
		g_new0(struct candidate, recent->nr_functions + 1);
	bool changed = false;
	double excess = 0;

	for (uint32_t i = 0; i < recent->nr_paths; i++) {
		const struct profile_path *path = &recent->paths[i];

		candidates[path->function].function = &recent->functions[path->function];
		candidates[path->function].calls += path->calls;
		excess += share * path->calls;
	}
	qsort(candidates, recent->nr_functions, sizeof(*candidates), most_calls_first);
	for (const struct candidate *next = candidates; excess > 0 && next->calls >= MIN_CALLS;
	     next++) {
		const struct profile_function *function = next->function;

		if (!strcmp(recent->modules[function->module].name, JVM_MODULE) &&
		    !agent_has_changed(agent, function->name, function->signature))
			changed |=
				agent_set_probe(agent, function->name, function->signature, false,
						"it is called too often for the overhead budget");
		excess -= next->calls;
	}
	if (changed)
		agent_wake(agent);
}

void method_budget_step(struct method_budget *budget, double percent, struct live *live,
			struct agent *agent)
{
	g_autoptr(profile_t) now = NULL, recent = NULL;
	uint64_t ticks, overhead_ticks;
	double spent, allowed;

	if (g_get_monotonic_time() < budget->next_us || agent_is_busy(agent))
		return;
	budget->next_us = g_get_monotonic_time() + INTERVAL_US;
	live_cost(live, &ticks, &overhead_ticks);
	if (ticks < budget->ticks + MIN_TICKS)
		return;
	spent = (int64_t)(overhead_ticks - budget->overhead_ticks);
	allowed = MAX(ticks - budget->ticks - spent, 0) * percent / 100;
	budget->ticks = ticks;
	budget->overhead_ticks = overhead_ticks;
	if (spent <= allowed)
		return;

	now = profile_new();
	live_read(live, now, profile_process(now, 0, NULL));
	recent = profile_copy(now);
	if (budget->last)
		profile_subtract(recent, budget->last);
	shed(recent, 1 - AIM * allowed / spent, agent);
	method_budget_clear(budget);
	budget->last = g_steal_pointer(&now);
}

void method_budget_clear(struct method_budget *budget)
{
	g_clear_pointer(&budget->last, profile_free);
}
