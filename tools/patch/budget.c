// SPDX-License-Identifier: MIT
/*
 * The recorder says what it costs. A process has some credit, so that what is paid once, such as
 * the first call on each path, is nobody's fault. In debt, one step over budget starts a closer
 * look, and a second ends it.
 */
#include "tools/patch/budget.h"

#include "tools/live/live.h"
#include "tools/profile/profile.h"

/* Less than this much time on a CPU, some three milliseconds, is too little to judge by. */
#define MIN_TICKS 8000000

/* The most credit, and the most debt that is remembered. */
#define CREDIT_TICKS 25000000.0
#define DEBT_TICKS 250000000.0

/* Shares of the budget. Probes also cost what the recorder cannot see, in caches and predictors. */
#define TOLERANCE 0.7
#define TOLERANCE_IN_DEBT 0.5
#define AIM 0.35

/* A call that is not timed costs under this; any more is not saved by taking its probe out. */
#define MAX_UNTIMED_TICKS 50

#define MAX_ROUNDS 8
#define MAX_PAUSE 64

/**
 * struct budget
 * @debt:	ticks spent over the budget; from -CREDIT_TICKS up
 * @looked:	whether it has ever had a closer look
 * @earlier:	the profile at the last step, if that was over budget
 * @rounds:	verdicts in a row that have not been enough; each reaches for longer functions
 * @pause:	steps to sit out, which grow while there is nothing to take out
 */
struct budget {
	uint64_t ticks, overhead;
	double debt;
	bool looked;
	struct profile *earlier;
	unsigned int rounds, pause, next_pause;
};

/* @ticks is that of one call, with its callees. */
struct suspect {
	uint32_t function;
	double calls, ticks;
	double guilt;
	struct choice *choice;
	uint8_t *flags;
};

/* @excess is in calls. */
struct verdict {
	GArray *suspects;
	GHashTable *changed;
	double excess;
};

struct budget *budget_new(void)
{
	struct budget *budget = g_new0(struct budget, 1);

	budget->debt = -CREDIT_TICKS;
	return budget;
}

void budget_free(struct budget *budget)
{
	if (budget && budget->earlier)
		profile_free(budget->earlier);
	g_free(budget);
}

static int by_guilt(const void *a, const void *b)
{
	const struct suspect *left = a, *right = b;

	return (left->guilt < right->guilt) - (left->guilt > right->guilt);
}

/* An import may be called from several modules, and counts once for each. */
static void add_suspect(GArray *suspects, struct suspect suspect, const struct target *target,
			const struct profile *interval)
{
	for (unsigned int i = 0; i < target->placements->len; i++) {
		suspect.choice = g_array_index(target->placements, struct placement, i).choice;
		suspect.flags = choice_find(suspect.choice, interval, suspect.function);
		if (!suspect.flags)
			continue;
		g_array_append_val(suspects, suspect);
		suspect.calls = 0;
	}
}

/* The functions that were called, the most often called and shortest first. */
static GArray *find_suspects(const struct target *target, const struct profile *interval,
			     double *calls)
{
	g_autofree struct suspect *all = g_new0(struct suspect, interval->nr_functions);
	g_autofree double *totals = g_new0(double, interval->nr_paths);
	GArray *suspects = g_array_new(false, false, sizeof(struct suspect));

	for (uint32_t i = interval->nr_paths; i--;) {
		const struct profile_path *path = &interval->paths[i];

		totals[i] += profile_costs(interval, i)[PROFILE_TICKS].self;
		if (path->parent != PROFILE_NONE)
			totals[path->parent] += totals[i];
		all[path->function].ticks += totals[i];
		all[path->function].calls += path->calls;
		*calls += path->calls;
	}
	for (uint32_t i = 0; i < interval->nr_functions; i++) {
		if (!all[i].calls)
			continue;
		all[i].function = i;
		all[i].ticks /= all[i].calls;
		all[i].guilt = all[i].calls / (all[i].ticks + MAX_UNTIMED_TICKS);
		add_suspect(suspects, all[i], target, interval);
	}
	g_array_sort(suspects, by_guilt);
	return suspects;
}

static bool is_function(const struct suspect *suspect)
{
	return (uintptr_t)suspect->flags - (uintptr_t)suspect->choice->functions <
	       suspect->choice->plan->functions->len;
}

/* Whether @caller has a probe, and needs that of @callee to tell when its calls end. */
static bool leans_on(const struct suspect *caller, const struct suspect *callee)
{
	const struct choice *choice = caller->choice;
	struct slice tails;

	if (caller == callee || choice != callee->choice || !(*caller->flags & CHOICE_ON) ||
	    !is_function(caller) || !is_function(callee))
		return false;
	tails = plan_function(choice->plan, caller->flags - choice->functions)->tails;
	for (uint32_t i = 0; i < tails.count; i++) {
		if (choice->functions + plan_link(choice->plan, tails, i) == callee->flags)
			return true;
	}
	return false;
}

static struct suspect *leaner_on(const struct verdict *verdict, const struct suspect *callee)
{
	for (unsigned int i = 0; i < verdict->suspects->len; i++) {
		struct suspect *caller = &g_array_index(verdict->suspects, struct suspect, i);

		if (!(*caller->flags & CHOICE_INSISTED) && leans_on(caller, callee))
			return caller;
	}
	return NULL;
}

/* Those that end by jumping to it go too, since their times would be wrong. */
static void take_out(struct verdict *verdict, struct suspect *suspect)
{
	if (*suspect->flags & CHOICE_INSISTED || !choice_switch(suspect->flags, false))
		return;
	g_hash_table_add(verdict->changed, suspect->choice);
	verdict->excess -= suspect->calls;
	for (struct suspect *caller; (caller = leaner_on(verdict, suspect));)
		take_out(verdict, caller);
}

/* Neither it nor any function that leans on it may be longer than allowed. */
static bool may_go(const struct verdict *verdict, const struct suspect *suspect, double longest,
		   double longest_leaner)
{
	if (suspect->ticks > longest)
		return false;
	for (unsigned int i = 0; i < verdict->suspects->len; i++) {
		const struct suspect *caller = &g_array_index(verdict->suspects, struct suspect, i);

		if (leans_on(caller, suspect) && caller->ticks >= longest_leaner)
			return false;
	}
	return true;
}

static void take_out_some(struct verdict *verdict, double fewest_calls, double longest,
			  double longest_leaner)
{
	for (unsigned int i = 0; i < verdict->suspects->len && verdict->excess > 0; i++) {
		struct suspect *suspect = &g_array_index(verdict->suspects, struct suspect, i);

		/* It would lose its counts, and save next to nothing. */
		if (suspect->calls && suspect->calls < fewest_calls)
			continue;
		if (may_go(verdict, suspect, longest, longest_leaner))
			take_out(verdict, suspect);
	}
}

/* Returns whether any probe was taken out. Functions longer than @reach probes keep theirs. */
static bool judge(struct target *target, const struct profile *interval, double spent,
		  double allowed, double reach, GHashTable *changed)
{
	double calls = 0, per_call, excess;
	g_autoptr(GArray) suspects = find_suspects(target, interval, &calls);
	struct verdict verdict = { suspects, changed, 0 };

	if (!calls || spent <= 0)
		return false;
	per_call = spent / calls;
	if (interval->mode == PROFILE_AUTO)
		per_call = MIN(per_call, MAX_UNTIMED_TICKS);
	excess = calls - allowed / per_call;
	/* The last verdict took effect some way into this step. */
	for (unsigned int i = 0; i < suspects->len; i++) {
		const struct suspect *suspect = &g_array_index(suspects, struct suspect, i);

		if (!(*suspect->flags & CHOICE_ON))
			excess -= suspect->calls;
	}
	verdict.excess = excess;

	take_out_some(&verdict, excess / 1000, reach * per_call, 0);
	take_out_some(&verdict, excess / 1000, reach * per_call, reach * per_call);
	/* A long function loses its probe only for the sake of one that is much of the trouble. */
	if (verdict.excess > excess / 2)
		take_out_some(&verdict, excess / 4, reach * per_call, G_MAXDOUBLE);
	return verdict.excess < excess;
}

/* The hooks in the loader and in libgcc are plans with no function of their own. */
static bool may_have_probes(const struct target *target)
{
	for (unsigned int i = 0; i < target->placements->len; i++) {
		const struct choice *choice =
			g_array_index(target->placements, struct placement, i).choice;

		if (choice->plan->spans->len)
			return true;
	}
	return !target->scanned;
}

static double allowance(double ticks, double spent, double percent)
{
	return MAX(ticks - spent, 0) * percent / 100;
}

/* Returns whether the latest step leaves @budget in need of a closer look. */
static bool settle(struct budget *budget, double spent, double allowed)
{
	budget->debt = CLAMP(budget->debt + spent - allowed * TOLERANCE, -CREDIT_TICKS, DEBT_TICKS);
	return budget->debt > 0 && spent > allowed * TOLERANCE_IN_DEBT;
}

bool budget_step(struct budget *budget, struct target *target, double percent, GHashTable *changed)
{
	struct live *live = process_live(target->process);
	g_autoptr(profile_t) earlier = NULL;
	g_autoptr(profile_t) interval = NULL;
	uint64_t ticks, overhead;
	double spent, allowed, reach;

	if (!live || !may_have_probes(target))
		return false;
	live_cost(live, &ticks, &overhead);
	if (ticks < budget->ticks + MIN_TICKS)
		return false;
	spent = (double)overhead - (double)budget->overhead;
	allowed = allowance(ticks - budget->ticks, spent, percent);
	budget->ticks = ticks;
	budget->overhead = overhead;
	earlier = g_steal_pointer(&budget->earlier);
	if (!settle(budget, spent, allowed)) {
		budget->rounds = 0;
		return spent > allowed || budget->debt > 0;
	}
	if (budget->pause && budget->pause--)
		return false;

	interval = profile_new();
	live_read(live, interval, process_intern(target->process, interval));
	budget->earlier = profile_copy(interval);
	if (earlier) {
		profile_subtract(interval, earlier);
	} else if (budget->looked) {
		return true;
	} else {
		/* The first time, the whole run so far will do for a step. */
		spent = overhead;
		allowed = allowance(ticks, spent, percent);
	}
	budget->looked = true;
	if (!target->scanned)
		target_scan(target);
	reach = 100 / percent * (1 << budget->rounds) / 2;
	if (judge(target, interval, spent, allowed * AIM, reach, changed))
		budget->next_pause = 0;
	else if (budget->rounds == MAX_ROUNDS)
		budget->pause = budget->next_pause = MIN(2 * budget->next_pause + 1, MAX_PAUSE);
	budget->rounds = MIN(budget->rounds + 1, MAX_ROUNDS);
	return !budget->pause;
}
