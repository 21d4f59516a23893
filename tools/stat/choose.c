// SPDX-License-Identifier: MIT
/* Finds a way to count each event. Like perf, it counts the kernel too where that is allowed. */
#include "lib/set/names.h"
#include "tools/events/events.h"
#include "tools/events/names.h"
#include "tools/events/probe.h"
#include "tools/stat/stat.h"
#include "tools/util/message.h"

#include <linux/perf_event.h>
#include <percall.h>

#define DEFAULT_EVENTS "context-switches,cpu-migrations,page-faults,ipc,branch"
#define DETAILED_EVENTS "l1,llc"

static bool is_denied(int err)
{
	return err == -EACCES || err == -EPERM || err == -ENOSYS;
}

static bool proc_has(const struct stat_target *target, const struct percall_event *event)
{
	if (stat_counts_cpus(target) || strchr(event->name, ':'))
		return false;
	if (event->kind == PERCALL_EVENT_MIGRATIONS)
		return !access("/proc/self/sched", R_OK);
	return event->kind != PERCALL_EVENT_PERF && event->kind != PERCALL_EVENT_INTERRUPTS;
}

static void set_unit(struct stat_event *line)
{
	line->scale = sysfs_scale(line->event.name, line->unit);
	if (line->event.kind == PERCALL_EVENT_TICKS) {
		line->scale = (double)percall_tick_hz() / 1e9;
	} else if (line->event.kind == PERCALL_EVENT_TASK_CLOCK ||
		   line->event.kind == PERCALL_EVENT_RUNQUEUE_WAIT) {
		line->scale = 1e-6;
		g_strlcpy(line->unit, "msec", sizeof(line->unit));
	}
}

/* Falls back to user mode, and says so in the name, unless the user chose the modes. */
static int try_perf(const struct stat_target *target, struct percall_event *event)
{
	bool timed = event->kind == PERCALL_EVENT_TICKS || event->kind == PERCALL_EVENT_TASK_CLOCK;
	struct percall_event user_only = *event;
	int err = stat_perf_try(target, event);

	if (!is_denied(err) || !event->user || !event->kernel || percall_needs_kernel(event) ||
	    strchr(event->name, ':') || g_str_has_suffix(event->name, "/uk") ||
	    event->kind == PERCALL_EVENT_INTERRUPTS)
		return err;
	user_only.kernel = false;
	err = stat_perf_try(target, &user_only);
	if (err)
		return err;
	*event = user_only;
	/* perf's clocks run in both modes whatever they are told. */
	if (!timed)
		g_strlcat(event->name, strchr(event->name, '/') ? "u" : ":u", sizeof(event->name));
	return 0;
}

static bool refuse(const struct stat_target *target, const struct percall_event *event, int err,
		   GError **error)
{
	g_autofree char *why = events_explain(PERCALL_SOURCE_PERF, err);
	g_autofree char *remedy = events_remedy(PERCALL_SOURCE_PERF, err);

	if (event->kind == PERCALL_EVENT_INTERRUPTS)
		return fail(
			error,
			"cannot count 'interrupts': stat needs root and /sys/kernel/tracing for that; with the module, 'percall run -e interrupts' needs neither");
	if (event->type == PERCALL_NO_PERF_TYPE && event->kind != PERCALL_EVENT_TICKS)
		return fail(error, "'%s' is counted for tasks, not for CPUs", event->name);
	if (err == -EACCES && remedy && stat_counts_cpus(target))
		return fail(
			error,
			"cannot count for whole CPUs: %s\ntry: sudo sysctl kernel.perf_event_paranoid=0",
			why);
	return fail(error, "cannot count '%s': %s%s%s", event->name, why, remedy ? "\ntry: " : "",
		    remedy ?: "");
}

static bool stays_at_zero(const struct percall_event *event, bool dead_pmu)
{
	return events_is_hardware(event) &&
	       (dead_pmu || probe_names(event->name, PERCALL_SOURCE_PERF) == -EIO);
}

static bool choose_way(const struct stat_target *target, struct stat_event *line, bool dead_pmu,
		       int *denied, GError **error)
{
	struct percall_event *event = &line->event;
	bool by_proc = proc_has(target, event);
	int err;

	set_unit(line);
	/* In user mode alone perf would count none of these. */
	event->kernel |= percall_needs_kernel(event);
	err = stays_at_zero(event, dead_pmu) ? -EIO : try_perf(target, event);
	if (!err)
		return true;
	if (is_denied(err) && event->kind == PERCALL_EVENT_PERF)
		*denied = err;
	line->way = by_proc ? STAT_BY_PROC : STAT_UNSUPPORTED;
	if (by_proc || (line->optional && !(is_denied(err) && stat_counts_cpus(target))))
		return true;
	return refuse(target, event, err, error);
}

bool stat_choose_events(struct stat_job *job, const char *list, bool detailed, GError **error)
{
	g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct percall_event));
	const char *defaults = stat_counts_cpus(&job->target) ? "cpu-clock," DEFAULT_EVENTS
							      : "task-clock," DEFAULT_EVENTS;
	bool dead_pmu = probe_names("instructions", PERCALL_SOURCE_PERF) == -EIO;
	unsigned int required;
	int denied = 0;

	if (!events_parse(list ?: defaults, true, events, error))
		return false;
	required = list ? events->len : 0;
	if (detailed && !events_parse(DETAILED_EVENTS, true, events, error))
		return false;
	if (events->len > STAT_MAX_EVENTS)
		return fail(error, "too many events: %u, and stat takes at most %d", events->len,
			    STAT_MAX_EVENTS);

	for (job->event_count = 0; job->event_count < events->len; job->event_count++) {
		struct stat_event *line = &job->events[job->event_count];

		*line = (struct stat_event){
			.event = g_array_index(events, struct percall_event, job->event_count),
			.optional = job->event_count >= required,
		};
		if (!choose_way(&job->target, line, dead_pmu, &denied, error))
			return false;
	}
	if (denied || (dead_pmu && required < events->len)) {
		g_autofree char *why = events_explain(PERCALL_SOURCE_PERF, denied ?: -EIO);

		message("no hardware events: %s", why);
	}
	return true;
}
