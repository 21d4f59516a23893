// SPDX-License-Identifier: MIT
/* Opens the sampling events. They are per CPU, since only such can be both inherited and mapped. */
#include "tools/sample/perf.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/events/events.h"
#include "tools/profile/profile.h"
#include "tools/sample/kernel.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

#define STACK_COPY_SIZE 65528 /* the most that the kernel allows */
#define RING_SIZE_MAX (8 << 20)
#define RING_SIZE_MIN (64 << 10)
#define ALL_RINGS_SIZE (128 << 20)
#define THREAD_SCANS 4

static int event_open(struct perf_event_attr *attr, pid_t tid, int cpu)
{
	int fd = syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

/* Returns 0 or an errno. */
static int try_clock(bool user_only, uint64_t read_format)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.read_format = read_format,
		.disabled = 1,
		.exclude_kernel = user_only,
	};
	int fd = event_open(&attr, 0, -1);

	if (fd < 0)
		return -fd;
	close(fd);
	return 0;
}

int perf_refusal(void)
{
	return try_clock(true, 0);
}

static void counter_free(void *data)
{
	struct perf_counter *counter = data;

	close(counter->fd);
	g_free(counter);
}

struct perf_source *perf_source_new(struct sampler *sampler, const struct percall_plan *plan,
				    unsigned int frequency_hz, uint64_t period_ns)
{
	struct perf_source *source = g_new(struct perf_source, 1);

	*source = (struct perf_source){
		.sampler = sampler,
		.plan = plan,
		.frequency_hz = frequency_hz,
		.period_ns = period_ns,
		.counters = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, counter_free),
		.cpu_count = sysconf(_SC_NPROCESSORS_CONF),
		.ring_size = RING_SIZE_MAX,
		.user_only = try_clock(false, 0),
		.counts_lost = !try_clock(true, PERF_FORMAT_LOST), /* since Linux 6.0 */
	};
	source->ring_fds = g_new(int, source->cpu_count);
	while (source->ring_size > RING_SIZE_MIN &&
	       source->ring_size * source->cpu_count > ALL_RINGS_SIZE)
		source->ring_size /= 2;
	return source;
}

static struct perf_event_attr describe(const struct perf_source *source, uint32_t index)
{
	const struct percall_event *event = &source->plan->events[index];
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_type = RINGS_SAMPLE_TYPE,
		.sample_regs_user = PERF_REGISTERS,
		.sample_stack_user = MIN(STACK_COPY_SIZE, source->ring_size / 4),
		.read_format = source->counts_lost ? PERF_FORMAT_LOST : 0,
		.disabled = 1,
		.inherit = source->target != PERF_MACHINE,
		.enable_on_exec = source->target == PERF_NEXT_PROGRAM,
		.exclude_callchain_user = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = source->ring_size / 4,
	};

	if (index) {
		attr.type = event->type;
		attr.config = event->config;
		attr.config1 = event->config1;
		attr.config2 = event->config2;
		attr.exclude_user = !event->user;
		attr.exclude_kernel = !event->kernel || (source->user_only && event->user);
		attr.exclude_callchain_kernel = source->user_only;
		attr.freq = 1;
		attr.sample_freq = source->frequency_hz;
		return attr;
	}
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	attr.sample_period = source->period_ns;
	attr.exclude_kernel = attr.exclude_callchain_kernel = source->user_only;
	attr.exclude_idle = 1;
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
	return attr;
}

/* On a hybrid CPU, a generic hardware event must name the kind of core. */
static int open_on_cpu(const struct perf_source *source, uint32_t event, pid_t tid, int cpu)
{
	struct perf_event_attr attr = describe(source, event);
	const uint32_t *types = source->plan->core_types;
	int fd = -ENOENT;

	if (!types[0] || (attr.type != PERF_TYPE_HARDWARE && attr.type != PERF_TYPE_HW_CACHE))
		return event_open(&attr, tid, cpu);
	for (int i = 0; i < PERCALL_MAX_CORE_TYPES && types[i] && fd < 0; i++) {
		attr.config = (uint32_t)attr.config | (uint64_t)types[i] << 32;
		fd = event_open(&attr, tid, cpu);
	}
	return fd;
}

/* Each of these returns 0 or -errno; -ENOBUFS if the ring could not be mapped. */
static int add_counter(struct perf_source *source, uint32_t event, pid_t tid, int cpu)
{
	int fd = open_on_cpu(source, event, tid, cpu), err;
	struct perf_counter *counter;

	if (fd < 0)
		return fd == -ENODEV && cpu ? 0 : fd; /* the CPU is offline */
	counter = g_new(struct perf_counter, 1);
	*counter = (struct perf_counter){ .fd = fd, .event = event, .origin = MAX(tid, 0) };
	ioctl(fd, PERF_EVENT_IOC_ID, &counter->id);
	g_hash_table_insert(source->counters, &counter->id, counter);

	if (source->ring_fds[cpu] >= 0)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, source->ring_fds[cpu]) ? -errno : 0;
	source->ring_fds[cpu] = fd;
	err = rings_add(source->rings, fd, source->ring_size);
	return err == -EPERM || err == -ENOMEM ? -ENOBUFS : err;
}

static int add_thread(struct perf_source *source, pid_t tid, uint32_t *event)
{
	for (*event = 0; *event < source->plan->count; ++*event) {
		for (int cpu = 0; cpu < source->cpu_count; cpu++) {
			int err = add_counter(source, *event, tid, cpu);

			if (err)
				return err;
		}
	}
	return 0;
}

/*
 * A thread that starts meanwhile may or may not inherit events, so it gets its own, and only those
 * count.
 */
static int add_process(struct perf_source *source, pid_t pid, uint32_t *event)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	struct task *task = tasks_get(&source->sampler->tasks, pid);
	bool found = true;

	for (int scan = 0; scan < THREAD_SCANS && found; scan++) {
		g_autoptr(GArray) tids = proc_threads(pid);

		found = false;
		for (size_t i = 0; i < tids->len; i++) {
			pid_t tid = g_array_index(tids, pid_t, i);
			int err;

			if (!g_hash_table_add(seen, GINT_TO_POINTER(tid)))
				continue;
			found = true;
			err = add_thread(source, tid, event);
			if (err && err != -ESRCH)
				return err;
			task_thread(task, tid)->origin = tid;
		}
	}
	return g_hash_table_size(source->counters) ? 0 : -ESRCH;
}

static int open_all(struct perf_source *source, pid_t pid, uint32_t *event)
{
	g_clear_pointer(&source->rings, rings_free);
	g_hash_table_remove_all(source->counters);
	source->rings = rings_new();
	for (int cpu = 0; cpu < source->cpu_count; cpu++)
		source->ring_fds[cpu] = -1;
	if (source->target == PERF_RUNNING)
		return add_process(source, pid, event);
	return add_thread(source, source->target == PERF_MACHINE ? -1 : pid, event);
}

static long perf_setting(const char *name)
{
	g_autofree char *path = g_strconcat("/proc/sys/kernel/perf_event_", name, NULL);

	return proc_setting(path, G_MAXINT);
}

unsigned int perf_highest_hz(void)
{
	return CLAMP(perf_setting("max_sample_rate"), 1, G_MAXINT);
}

static bool explain(const struct perf_source *source, int err, uint32_t event, GError **error)
{
	const char *name = source->plan->events[event].name;
	g_autofree char *why = events_explain(PERCALL_SOURCE_PERF, err);

	if ((err == -EACCES || err == -EPERM) && source->target == PERF_MACHINE)
		return fail(
			error,
			"-a needs root, CAP_PERFMON, or kernel.perf_event_paranoid at 0 or less");
	if (err == -EACCES || err == -EPERM)
		return fail(error,
			    "not allowed to sample %s there; kernel.perf_event_paranoid is %ld",
			    name, perf_setting("paranoid"));
	if (err == -EMFILE || err == -ENFILE)
		return fail(
			error,
			"sampling needs a descriptor for each thread on each CPU; raise 'ulimit -n'");
	if (err == -ENOBUFS)
		return fail(
			error,
			"no locked memory is left for samples; raise 'ulimit -l' or kernel.perf_event_mlock_kb, or use --source clock");
	if (err == -ENOENT || err == -EOPNOTSUPP || err == -ENODEV)
		return fail(error, "cannot sample on %s: %s", name, why);
	return fail(error, "cannot sample on %s: %s", name, g_strerror(-err));
}

static void tell_all(struct perf_source *source, unsigned long request)
{
	struct perf_counter *counter;
	GHashTableIter each;

	g_hash_table_iter_init(&each, source->counters);
	while (g_hash_table_iter_next(&each, NULL, (void **)&counter))
		ioctl(counter->fd, request, 0);
}

bool perf_source_start(struct perf_source *source, enum perf_target target, pid_t pid,
		       GError **error)
{

	uint32_t event = 0;
	int err;

	source->target = target;
	while ((err = open_all(source, pid, &event)) == -ENOBUFS &&
	       source->ring_size > RING_SIZE_MIN)
		source->ring_size /= 2;
	if (err)
		return explain(source, err, MIN(event, source->plan->count - 1), error);
	if (source->user_only)
		profile_note(
			source->sampler->names,
			"Time in the kernel is left out, since kernel.perf_event_paranoid is %ld. With --source clock it counts towards its caller.",
			perf_setting("paranoid"));
	else
		source->sampler->kernel = kernel_symbols_new();

	rings_start(source->rings);
	if (target != PERF_NEXT_PROGRAM)
		tell_all(source, PERF_EVENT_IOC_ENABLE);
	if (target == PERF_MACHINE)
		tasks_get_all(&source->sampler->tasks);
	if (target == PERF_RUNNING)
		space_refresh(&tasks_get(&source->sampler->tasks, pid)->space);
	return true;
}

/* The record of a loss is only written before the next sample, so the last one has none. */
static void settle_accounts(struct perf_source *source)
{
	uint64_t lost = 0, cpu_ns = 0, sampled_ns = source->sampled_ns;
	struct perf_counter *counter;
	GHashTableIter each;

	g_hash_table_iter_init(&each, source->counters);
	while (g_hash_table_iter_next(&each, NULL, (void **)&counter)) {
		uint64_t values[2] = {};

		if (read(counter->fd, values, sizeof(values)) < 0)
			continue;
		cpu_ns += counter->event ? 0 : values[0];
		lost += values[1];
	}
	source->sampler->lost += lost - MIN(lost, source->lost);

	if (source->target != PERF_MACHINE && !lost &&
	    cpu_ns > sampled_ns * 1.25 + 100 * source->period_ns)
		profile_note(
			source->sampler->names,
			"The samples cover %.0f%% of the %.2f s of CPU time. %s",
			100.0 * sampled_ns / cpu_ns, cpu_ns / 1e9,
			source->user_only
				? "The rest was in the kernel, or in threads too brief for this -F."
				: "Threads that run for less than one period are missed; a higher -F finds them.");
}

void perf_source_close(struct perf_source *source)
{
	if (source->rings) {
		tell_all(source, PERF_EVENT_IOC_DISABLE);
		perf_source_drain(source);
		settle_accounts(source);
		rings_free(source->rings);
	}
	g_hash_table_unref(source->counters);
	g_free(source->ring_fds);
	g_free(source);
}
