// SPDX-License-Identifier: MIT
/* Counts through perf's descriptors: one for each part of each event, on each thread or CPU. */
#include "lib/counter/sys.h"
#include "lib/set/machine.h"
#include "tools/events/events.h"
#include "tools/events/names.h"
#include "tools/stat/stat.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define MAX_PARTS 16

/**
 * struct part - one of the perf events whose sum is an event
 * @cpus:	where it can count
 * @shares:	it takes turns in time with the other parts, as types of core do
 */
struct part {
	struct perf_event_attr attr;
	cpu_set_t cpus;
	bool shares;
};

/* A thread on any CPU, or any thread on one CPU; the other is -1. */
struct place {
	pid_t tid;
	int cpu;
	unsigned int row;
};

struct counter {
	int fd;
	unsigned int cell; /* in the table of readings */
	bool adds_enabled;
};

/**
 * struct stat_perf - the open events of one run
 * @witness:	counts a command's page faults; negative if there is no command
 * @page:	its mapping, without which poll() always says that it has hung up
 */
struct stat_perf {
	GArray *counters;
	int witness;
	void *page;
};

/* x86 has a tracepoint for each of its own vectors; on arm64 the first one sees everything. */
static unsigned int split_interrupts(struct part *parts)
{
	static const char *const tracepoints[] = {
		"irq:irq_handler_entry",
		"irq_vectors:local_timer_entry",
		"irq_vectors:reschedule_entry",
		"irq_vectors:call_function_entry",
		"irq_vectors:call_function_single_entry",
		"irq_vectors:x86_platform_ipi_entry",
		"irq_vectors:irq_work_entry",
	};
	unsigned int count = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(tracepoints); i++) {
		struct percall_event event = { .user = true, .kernel = true };

		if (tracepoint_encode(tracepoints[i], &event))
			continue;
		parts[count] = parts[0];
		percall_event_attr(&event, &parts[count++].attr);
	}
	return count;
}

static unsigned int split_by_core(const struct percall_event *event, struct part *parts)
{
	struct percall_core_type cores[PERCALL_MAX_CORE_TYPES];
	unsigned int count = percall_find_core_types(cores);

	for (unsigned int i = 0; i < count; i++) {
		if (event->type == cores[i].type) {
			parts[0].cpus = cores[i].cpus;
			return 1;
		}
	}
	if (count < 2 || !events_is_hardware(event))
		return 1;
	for (unsigned int i = 0; i < count; i++) {
		parts[i] = (struct part){ .cpus = cores[i].cpus, .shares = true };
		percall_event_attr(event, &parts[i].attr);
		percall_bind_to_core(&parts[i].attr, cores[i].type);
	}
	return count;
}

static unsigned int split(const struct percall_event *event, struct part parts[MAX_PARTS])
{
	g_autofree char *cpumask = sysfs_cpumask(event->name);

	parts[0] = (struct part){};
	percall_event_attr(event, &parts[0].attr);
	/* Every CPU of a socket would report the same count of its memory controller. */
	if (cpumask && percall_parse_cpus(cpumask, &parts[0].cpus))
		return 1;
	memset(&parts[0].cpus, 0xff, sizeof(parts[0].cpus));
	if (event->kind == PERCALL_EVENT_INTERRUPTS)
		return split_interrupts(parts);
	if (event->kind == PERCALL_EVENT_TICKS) {
		parts[0].attr.type = PERF_TYPE_SOFTWARE;
		parts[0].attr.config = PERF_COUNT_SW_TASK_CLOCK;
	}
	return parts[0].attr.type == PERCALL_NO_PERF_TYPE ? 0 : split_by_core(event, parts);
}

static bool can_count(const struct part *part, const struct place *place)
{
	return place->cpu < 0 || CPU_ISSET(place->cpu, &part->cpus);
}

static int open_part(struct perf_event_attr *attr, const struct place *place, int leader)
{
	if (place->cpu >= 0 && attr->type == PERF_TYPE_SOFTWARE &&
	    attr->config == PERF_COUNT_SW_TASK_CLOCK)
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->disabled = leader < 0;
	return percall_syscall(SYS_perf_event_open, attr, place->tid, place->cpu, leader,
			       PERF_FLAG_FD_CLOEXEC);
}

static GArray *find_places(const struct stat_target *target, pid_t child)
{
	GArray *places = g_array_new(false, false, sizeof(struct place));
	g_autoptr(GArray) tids = g_array_copy(target->tids);

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		struct place place = { .tid = -1,
				       .cpu = cpu,
				       .row = target->per_cpu ? places->len : 0 };

		if (CPU_ISSET(cpu, &target->cpus))
			g_array_append_val(places, place);
	}
	if (stat_counts_command(target))
		g_array_append_val(tids, child);
	for (unsigned int i = 0; i < target->pids->len; i++) {
		g_autoptr(GArray) threads = proc_threads(g_array_index(target->pids, pid_t, i));

		g_array_append_vals(tids, threads->data, threads->len);
	}
	for (unsigned int i = 0; i < tids->len; i++) {
		struct place place = { .tid = g_array_index(tids, pid_t, i), .cpu = -1 };

		g_array_append_val(places, place);
	}
	return places;
}

int stat_perf_try(const struct stat_target *target, const struct percall_event *event)
{
	struct part parts[MAX_PARTS];
	unsigned int count = split(event, parts);

	for (unsigned int i = 0; i < count; i++) {
		struct place place = { .tid = 0, .cpu = -1 };
		int fd;

		for (int cpu = 0; cpu < CPU_SETSIZE && place.cpu < 0; cpu++)
			if (CPU_ISSET(cpu, &target->cpus) && CPU_ISSET(cpu, &parts[i].cpus))
				place = (struct place){ .tid = -1, .cpu = cpu };
		if (stat_counts_cpus(target) && place.cpu < 0)
			continue;
		fd = open_part(&parts[i].attr, &place, -1);
		if (fd < 0)
			return fd;
		close(fd);
	}
	return count ? 0 : -ENOENT;
}

static bool refuse(const struct percall_event *event, const struct place *place, int err,
		   GError **error)
{
	g_autofree char *why = events_explain(PERCALL_SOURCE_PERF, err);

	if (place->cpu >= 0)
		return fail(error, "cannot count '%s' on CPU %d: %s", event->name, place->cpu, why);
	if (err == -EACCES || err == -EPERM)
		return fail(
			error,
			"cannot count task %d: it is another user's, or may not be traced; that needs root or CAP_PERFMON",
			place->tid);
	return fail(error, "cannot count '%s' for task %d: %s", event->name, place->tid, why);
}

/* @leaders has a descriptor for each part at each place: that of the group which it may join. */
static bool open_event(struct stat_perf *perf, const struct stat_job *job, unsigned int index,
		       const GArray *places, int *leaders, GError **error)
{
	const struct percall_event *event = &job->events[index].event;
	struct part parts[MAX_PARTS];
	unsigned int count = split(event, parts);

	for (unsigned int at = 0; at < places->len * count; at++) {
		const struct place *place = &g_array_index(places, struct place, at / count);
		int *leader = &leaders[at / count * MAX_PARTS + at % count];
		struct part *part = &parts[at % count];
		struct counter counter = {
			.cell = place->row * job->event_count + index,
			.adds_enabled = !part->shares || place->cpu >= 0 || part == parts,
		};

		if (!can_count(part, place))
			continue;
		part->attr.inherit = job->target.inherit && place->cpu < 0;
		part->attr.enable_on_exec = stat_counts_command(&job->target);
		counter.fd = *leader >= 0 && part->shares == (count > 1)
				     ? open_part(&part->attr, place, *leader)
				     : -1;
		if (counter.fd < 0) {
			counter.fd = open_part(&part->attr, place, -1);
			*leader = counter.fd;
		}
		if (counter.fd >= 0)
			g_array_append_val(perf->counters, counter);
		else if (counter.fd != -ESRCH)
			return refuse(event, place, counter.fd, error);
	}
	return true;
}

/* Events in braces, or of one named group, count over the same time if they fit together. */
static bool joins_previous(const struct stat_job *job, unsigned int index)
{
	const struct percall_event *event = &job->events[index].event;

	return index && event->turn != PERCALL_EVERY_TURN && event->kind == PERCALL_EVENT_PERF &&
	       event->turn == job->events[index - 1].event.turn;
}

static int open_witness(pid_t child)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_PAGE_FAULTS,
					.exclude_kernel = 1,
					.enable_on_exec = 1 };

	return open_part(&attr, &(struct place){ .tid = child, .cpu = -1 }, -1);
}

static bool read_counter(int fd, struct stat_reading *reading)
{
	return percall_syscall(SYS_read, fd, reading, sizeof(*reading)) == sizeof(*reading);
}

/* No program can start without a page fault. An event hangs up when it leaves its task. */
bool stat_perf_was_shed(const struct stat_perf *perf)
{
	struct stat_reading faults = {};

	return perf->witness >= 0 && poll(&(struct pollfd){ .fd = perf->witness }, 1, 0) > 0 &&
	       read_counter(perf->witness, &faults) && !faults.value;
}

struct stat_perf *stat_perf_open(const struct stat_job *job, pid_t child, GError **error)
{
	g_autoptr(GArray) places = find_places(&job->target, child);
	g_autofree int *leaders = g_new(int, (size_t)places->len *MAX_PARTS + 1);
	struct stat_perf *perf = g_new(struct stat_perf, 1);

	perf->counters = g_array_new(false, false, sizeof(struct counter));
	perf->witness = stat_counts_command(&job->target) ? open_witness(child) : -1;
	perf->page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, perf->witness, 0);
	for (unsigned int i = 0; i < job->event_count; i++) {
		if (!joins_previous(job, i))
			memset(leaders, -1, sizeof(*leaders) * places->len * MAX_PARTS);
		if (job->events[i].way == STAT_BY_PERF &&
		    !open_event(perf, job, i, places, leaders, error)) {
			stat_perf_close(perf);
			return NULL;
		}
	}
	for (unsigned int i = 0; !stat_counts_command(&job->target) && i < perf->counters->len; i++)
		ioctl(g_array_index(perf->counters, struct counter, i).fd, PERF_EVENT_IOC_ENABLE,
		      0);
	return perf;
}

void stat_perf_read(const struct stat_perf *perf, struct stat_reading *table)
{
	if (stat_perf_was_shed(perf))
		return;
	for (unsigned int i = 0; i < perf->counters->len; i++) {
		const struct counter *counter = &g_array_index(perf->counters, struct counter, i);
		struct stat_reading reading, *sum = &table[counter->cell];

		if (!read_counter(counter->fd, &reading))
			continue;
		sum->value += reading.value;
		sum->running_ns += reading.running_ns;
		sum->enabled_ns += counter->adds_enabled ? reading.enabled_ns : 0;
	}
}

void stat_perf_close(struct stat_perf *perf)
{
	for (unsigned int i = 0; i < perf->counters->len; i++)
		close(g_array_index(perf->counters, struct counter, i).fd);
	if (perf->page != MAP_FAILED)
		munmap(perf->page, getpagesize());
	if (perf->witness >= 0)
		close(perf->witness);
	g_array_unref(perf->counters);
	g_free(perf);
}
