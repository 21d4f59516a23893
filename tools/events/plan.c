// SPDX-License-Identifier: MIT
/* Chooses a profile's events, their source and their turns, by trying them. */
#include "lib/set/choose.h"
#include "lib/set/machine.h"
#include "tools/events/events.h"
#include "tools/events/probe.h"
#include "tools/util/message.h"
#include "tools/util/options.h"

#include <linux/perf_event.h>

#define TICKS 1U /* the bit of event 0 */

/* Why a source will not do: @err, because of @event, which is 0 if it gives not even ticks. */
struct refusal {
	int err;
	unsigned int event;
};

G_GNUC_PRINTF(2, 3) static void note(GPtrArray *notes, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (notes)
		g_ptr_array_add(notes, g_strdup_vprintf(format, args));
	va_end(args);
}

static bool list_events(const char *list, struct percall_plan *plan, GError **error)
{
	g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct percall_event));

	if (!events_parse("ticks", false, events, error) ||
	    !events_parse(list, false, events, error))
		return false;
	if (events->len > PERCALL_MAX_EVENTS)
		return fail(error, "too many events: %u with ticks, and a profile holds at most %d",
			    events->len, PERCALL_MAX_EVENTS);
	plan->count = events->len;
	memcpy(plan->events, events->data, events->len * sizeof(*plan->events));
	if (percall_plan_prepare(plan))
		return fail(
			error,
			"an event in '%s' exists on only one of this CPU's types of core; start percall under 'taskset -c' with those cores, or use perf's generic names",
			list);
	return true;
}

/* Puts an event in the first turn that has room for it. @turns holds a mask for each. */
static int place(struct percall_plan *plan, unsigned int event, unsigned int *turns)
{
	for (unsigned int turn = 0;; turn++) {
		int err = probe_events(plan, turns[turn] | 1U << event, plan->source);

		if (err == -ENOSPC && turns[turn])
			continue;
		turns[turn] |= 1U << event;
		plan->events[event].turn = turn;
		plan->turns = MAX(plan->turns, turn + 1);
		return err;
	}
}

static bool has_hardware(const struct percall_plan *plan)
{
	for (unsigned int i = 0; i < plan->count; i++)
		if (events_is_hardware(&plan->events[i]))
			return true;
	return false;
}

static struct refusal fit(struct percall_plan *plan, enum percall_source_id source)
{
	unsigned int turns[PERCALL_MAX_EVENTS] = {};
	struct refusal refusal = {};

	percall_plan_adapt(plan, source);
	for (; refusal.event < plan->count; refusal.event++) {
		if (plan->events[refusal.event].kind == PERCALL_EVENT_PERF)
			refusal.err = place(plan, refusal.event, turns);
		else
			refusal.err = probe_events(plan, TICKS | 1U << refusal.event, source);
		if (refusal.err)
			return refusal;
	}
	for (unsigned int i = 0; i < plan->count; i++)
		if (plan->turns == 1 || plan->events[i].kind != PERCALL_EVENT_PERF)
			plan->events[i].turn = PERCALL_EVERY_TURN;

	/* A count of cache misses may well stay at zero, so ask one that cannot. */
	if (has_hardware(plan) && probe_names("instructions", source) == -EIO)
		return (struct refusal){ .err = -EIO, .event = __builtin_ctz(turns[0]) };
	return (struct refusal){};
}

/* Leaves @plan alone if no source will do. */
static bool choose(struct percall_plan *plan, struct refusal refusals[PERCALL_SOURCES])
{
	for (unsigned int source = 0; source < PERCALL_SOURCES; source++) {
		struct percall_plan trial = *plan;

		if (plan->forced && source != plan->source)
			continue;
		refusals[source] = fit(&trial, source);
		if (!refusals[source].err) {
			*plan = trial;
			return true;
		}
	}
	return false;
}

static bool refuse(const struct percall_plan *plan, const struct refusal *refusals, GError **error)
{
	g_autofree char *why = NULL, *remedy = NULL;
	unsigned int source = 0, event = 0;

	for (unsigned int i = 0; i < PERCALL_SOURCES; i++) {
		if (percall_telling_error(refusals[source].err, refusals[i].err) !=
		    refusals[source].err)
			source = i;
		event = MAX(event, refusals[i].event);
	}
	event = refusals[source].event ?: event;
	if (!percall_source_has(PERCALL_SOURCE_PERF, plan->events[event].kind) &&
	    plan->events[event].type != PERF_TYPE_SOFTWARE) {
		if (plan->forced && plan->source != PERCALL_SOURCE_MODULE)
			return fail(
				error,
				"cannot count '%s' with the %s source: only the module counts it",
				plan->events[event].name, percall_source_name(plan->source));
		source = PERCALL_SOURCE_MODULE;
	}
	why = events_explain(source, refusals[source].err);
	remedy = events_remedy(source, refusals[source].err);
	return fail(error, "cannot count '%s' with the %s source: %s%s%s", plan->events[event].name,
		    percall_source_name(source), why, remedy ? "\ntry: " : "", remedy ?: "");
}

/* Most machines have neither the module nor a PMU, and need not hear that at every run. */
static void note_fallback(const struct percall_plan *plan, const struct refusal *refusals,
			  GPtrArray *notes)
{
	if (plan->no_timer) {
		note(notes,
		     "this CPU's timer is not steady (no invariant TSC), so ticks are nanoseconds of CLOCK_THREAD_CPUTIME_ID, at a system call a read");
		return;
	}
	for (unsigned int source = 0; source < plan->source; source++) {
		int err = refusals[source].err;
		g_autofree char *why = NULL;

		if (!err ||
		    (source == PERCALL_SOURCE_MODULE && (err == -ENXIO || err == -EOPNOTSUPP)))
			continue;
		why = events_explain(source, err);
		note(notes, "using the %s source, since %s; 'percall doctor' says more",
		     percall_source_name(plan->source), why);
	}
}

static unsigned int perf_events_in_first_turn(const struct percall_plan *plan)
{
	unsigned int count = 0;

	for (const struct percall_event *event = plan->events; event < plan->events + plan->count;
	     event++)
		count += event->kind == PERCALL_EVENT_PERF &&
			 (!event->turn || event->turn == PERCALL_EVERY_TURN);
	return count;
}

static void note_costs(const struct percall_plan *plan, GPtrArray *notes)
{
	unsigned int counters = perf_events_in_first_turn(plan);
	bool by_syscall = false;
	double ns = plan->count > 1 ? probe_read_ns(plan, &by_syscall) : 0;

	if (by_syscall && !plan->no_timer)
		note(notes,
		     "the %s source reads these events by system call, which slows the program",
		     percall_source_name(plan->source));
	else if (counters && ns > CHEAP_READ_NS * (counters + 1))
		note(notes,
		     "a read of the counters takes %.0f ns, which slows the program; a hypervisor probably traps it",
		     ns);
	if (plan->turns > 1)
		note(notes,
		     "the events do not fit the counters at once, so they take %d turns and their figures are estimates",
		     plan->turns);
}

/* Adds cycles and instructions, if the source that gives ticks reads them cheaply. */
static void add_defaults(struct percall_plan *plan, GPtrArray *notes)
{
	struct percall_plan richer = *plan;
	bool by_syscall = false;
	int err;

	if (!list_events("cycles,instructions", &richer, NULL))
		return;
	err = fit(&richer, plan->source).err;
	if (err == -EIO)
		note(notes,
		     "the hardware counters open but stay at zero, so only time is measured");
	if (!err && richer.turns == 1 && probe_read_ns(&richer, &by_syscall) <= CHEAP_READ_NS * 3 &&
	    !by_syscall)
		*plan = richer;
}

static bool force_source(const char *name, struct percall_plan *plan, GError **error)
{
	const char *names[PERCALL_SOURCES + 1] = {}, *text = name ?: g_getenv("PERCALL_SOURCE");
	int source;

	if (!name && (!text || !*text))
		return true;
	for (int i = 0; i < PERCALL_SOURCES; i++)
		names[i] = percall_source_name(i);
	source = options_choice(name ? "source" : "PERCALL_SOURCE", text, names, error);
	plan->source = source;
	plan->forced = true;
	return source >= 0;
}

bool events_plan(const char *list, const char *source, struct percall_plan *plan, GPtrArray *notes,
		 GError **error)
{
	struct refusal refusals[PERCALL_SOURCES] = {};

	*plan = (struct percall_plan){};
	if (!force_source(source, plan, error) || !list_events(list ?: "ticks", plan, error))
		return false;
	if (!choose(plan, refusals))
		return refuse(plan, refusals, error);
	note_fallback(plan, refusals, notes);
	if (list)
		note_costs(plan, notes);
	else
		add_defaults(plan, notes);
	plan->tick_step = plan->no_timer ? 1 : percall_timer_step();
	return true;
}
