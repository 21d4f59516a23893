// SPDX-License-Identifier: MIT
/* The source that uses perf_event_open(): a pinned group, read through its user pages. */
#include "lib/counter/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

_Static_assert(offsetof(struct percall_perf_page, lock) ==
			       offsetof(struct perf_event_mmap_page, lock) &&
		       offsetof(struct percall_perf_page, offset) ==
			       offsetof(struct perf_event_mmap_page, offset),
	       "the start of perf's user page");

/* In config1 of arm64's core PMUs: allow reads from user mode. */
#define ARM_USER_ACCESS 2

/* How often a read starts over because a switch fell between two of its counters. */
#define SNAPSHOT_TRIES 3

void percall_event_attr(const struct percall_event *event, struct perf_event_attr *attr)
{
	attr->size = sizeof(*attr);
	attr->type = event->type;
	attr->config = event->config;
	attr->config1 = event->config1;
	attr->config2 = event->config2;
	attr->exclude_user = !event->user;
	attr->exclude_kernel = !event->kernel;
	attr->exclude_hv = !event->user || !event->kernel;
}

int percall_perf_open(struct perf_event_attr *attr, int leader)
{
	int fd = percall_syscall(SYS_perf_event_open, attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);

	return fd == -ENOENT || fd == -EOPNOTSUPP ? -ENODEV : fd;
}

int percall_perf_map(int fd, size_t pages, const volatile struct perf_event_mmap_page **page)
{
	long address = percall_syscall(SYS_mmap, NULL, pages * percall_page_size(), PROT_READ,
				       MAP_SHARED, fd, 0);

	/* EPERM is how perf says that the user may lock no more memory. */
	if (address < 0)
		return address == -EPERM ? -ENOBUFS : address;
	*page = (const volatile struct perf_event_mmap_page *)address;
	return 0;
}

void percall_perf_unmap(const volatile void *page, size_t pages)
{
	if (page)
		percall_syscall(SYS_munmap, page, pages * percall_page_size());
}

static const volatile struct perf_event_mmap_page *
page_of(const struct percall_perf_counter *counter)
{
	return (const volatile struct perf_event_mmap_page *)counter->page;
}

static int signal_on_overflow(int fd, int signal)
{
	struct f_owner_ex owner = { .type = F_OWNER_TID, .pid = percall_syscall(SYS_gettid) };

	return percall_syscall(SYS_fcntl, fd, F_SETOWN_EX, &owner) ?:
		       percall_syscall(SYS_fcntl, fd, F_SETSIG, signal) ?:
								  percall_syscall(SYS_fcntl, fd, F_SETFL, O_ASYNC);
}

static int open_event(const struct percall_event *event, uint32_t core_type, int leader)
{
	struct perf_event_attr attr = {
		.sample_period = event->period,
		.read_format = PERF_FORMAT_GROUP,
		.disabled = leader < 0,
		.pinned = leader < 0,
	};
	int fd;

	percall_event_attr(event, &attr);
	if (core_type)
		percall_bind_to_core(&attr, core_type);
#ifdef __aarch64__
	if (event->type != PERF_TYPE_SOFTWARE && event->type != PERF_TYPE_TRACEPOINT)
		attr.config1 |= ARM_USER_ACCESS;
#endif
	fd = percall_perf_open(&attr, leader);
	if (fd != -EINVAL || leader < 0)
		return fd;

	/* An event that opens alone was refused for want of a counter. */
	attr.disabled = 1;
	fd = percall_perf_open(&attr, -1);
	if (fd < 0)
		return fd;
	percall_syscall(SYS_close, fd);
	return -ENOSPC;
}

/* Returns the descriptor of a new counter. */
static int add_counter(struct percall_counters *counters, unsigned int index, uint32_t core_type,
		       int leader)
{
	const struct percall_event *event = &counters->plan->events[index];
	struct percall_perf_state *perf = &counters->state.perf;
	const volatile struct perf_event_mmap_page *page = NULL;
	int fd, err;

	if (perf->counter_count == PERCALL_MAX_PERF_COUNTERS)
		return -ENOSPC;
	fd = open_event(event, core_type, leader);
	if (fd < 0)
		return fd;
	err = event->period ? signal_on_overflow(fd, event->signal) : 0;
	err = err ?: percall_perf_map(fd, 1, &page);
	if (err) {
		percall_syscall(SYS_close, fd);
		return err;
	}
	perf->counters[perf->counter_count++] = (struct percall_perf_counter){
		.page = (const struct percall_perf_page *)page,
		.event = index,
	};
	return fd;
}

/*
 * Moves a descriptor that has to stay open into the top quarter of those that the program may
 * have. When that is full, this thread does without, and the program's own opens still succeed.
 */
static int keep_descriptor(struct percall_perf_group *group, int fd)
{
	struct rlimit limit = {};
	long lowest;
	int kept;

	percall_syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
	lowest = (limit.rlim_cur < 4096 ? limit.rlim_cur : 4096) * 3 / 4;
	kept = percall_syscall(SYS_fcntl, fd, F_DUPFD_CLOEXEC, lowest);
	if (kept < 0)
		return kept;
	group->fd = kept;
	return percall_syscall(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &group->id);
}

/* The program may have closed the descriptor, and have a file of its own under that number. */
static bool owns_descriptor(const struct percall_perf_group *group)
{
	uint64_t id = 0;

	return group->fd >= 0 && !percall_syscall(SYS_ioctl, group->fd, PERF_EVENT_IOC_ID, &id) &&
	       id == group->id;
}

static int open_group(struct percall_counters *counters, unsigned int events, uint32_t core_type)
{
	struct percall_perf_state *perf = &counters->state.perf;
	struct percall_perf_group *group = &perf->groups[perf->group_count++];
	bool by_instruction = !core_type || percall_pmc_guard_works();
	int leader, err = 0;

	*group = (struct percall_perf_group){ .fd = -1, .first = perf->counter_count };
	leader = add_counter(counters, percall_take_bit(&events), core_type, -1);
	if (leader < 0)
		return leader;
	while (events && !err) {
		int fd = add_counter(counters, percall_take_bit(&events), core_type, leader);

		err = fd < 0 ? fd : percall_syscall(SYS_close, fd);
	}
	group->count = perf->counter_count - group->first;
	err = err ?: percall_syscall(SYS_ioctl, leader, PERF_EVENT_IOC_ENABLE, 0);

	for (unsigned int i = group->first; i < perf->counter_count; i++)
		by_instruction &= page_of(&perf->counters[i])->cap_user_rdpmc;
	if (!err && !by_instruction) {
		counters->state.by_syscall = true;
		err = keep_descriptor(group, leader);
	}
	percall_syscall(SYS_close, leader);
	return err;
}

static void perf_close_turn(struct percall_counters *counters)
{
	struct percall_perf_state *perf = &counters->state.perf;

	for (unsigned int i = 0; i < perf->group_count; i++)
		if (owns_descriptor(&perf->groups[i]))
			percall_syscall(SYS_close, perf->groups[i].fd);
	while (perf->counter_count)
		percall_perf_unmap(perf->counters[--perf->counter_count].page, 1);
	perf->group_count = 0;
	counters->state.by_syscall = false;
}

static int read_by_syscall(struct percall_perf_state *perf, const struct percall_perf_group *group,
			   uint64_t *values)
{
	uint64_t reply[1 + PERCALL_MAX_EVENTS];
	long size = (1 + group->count) * sizeof(*reply);

	if (!owns_descriptor(group))
		return -EBADF;
	/* A pinned group that lost its counters reads as empty. */
	if (percall_syscall(SYS_read, group->fd, reply, size) != size)
		return -ENODATA;
	for (unsigned int i = 0; i < group->count; i++)
		/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the kernel filled it */
		values[perf->counters[group->first + i].event] += reply[1 + i];
	return 0;
}

static int read_by_instruction(struct percall_perf_state *perf, uint64_t *values)
{
	const struct percall_perf_counter *end = perf->counters + perf->counter_count;
	const volatile struct percall_perf_page *first = perf->counters->page;
	uint32_t lock;

	do {
		lock = first->lock;
		for (struct percall_perf_counter *at = perf->counters; at < end; at++)
			while (!percall_perf_value(at, &values[at->event]))
				if (!page_of(at)->index)
					return -ENODATA;
	} while (first->lock != lock);
	return 0;
}

/* Adds one core type's share of a count. Returns whether the thread is on such a core now. */
static bool add_share(struct percall_perf_counter *counter, uint64_t *value)
{
	const volatile struct percall_perf_page *page = counter->page;
	uint64_t count, raw = 0;
	uint32_t lock, index;

	for (;;) {
		lock = page->lock;
		percall_barrier();
		index = page->index;
		count = page->offset;
		if (index && !percall_pmc_guarded(&page->lock, lock, index - 1, &raw))
			continue;
		percall_barrier();
		if (page->lock == lock)
			break;
	}
	if (index)
		count = percall_perf_extend(counter, count, raw);
	*value += count;
	return index;
}

static int read_groups(struct percall_counters *counters, uint64_t *values)
{
	struct percall_perf_state *perf = &counters->state.perf;
	uint32_t lock = page_of(perf->counters)->lock;
	bool counting = false;

	for (unsigned int i = 0; i < perf->groups[0].count; i++)
		values[perf->counters[i].event] = 0;
	for (const struct percall_perf_group *group = perf->groups;
	     group < perf->groups + perf->group_count; group++) {
		if (group->fd >= 0) {
			int err = read_by_syscall(perf, group, values);

			if (err)
				return err;
			counting = true;
			continue;
		}
		for (unsigned int i = group->first; i < group->first + group->count; i++)
			counting |= add_share(&perf->counters[i], &values[perf->counters[i].event]);
	}
	if (counting)
		return 0;
	/* A thread that changed its type of core in mid-read can miss every group. */
	return page_of(perf->counters)->lock != lock ? -EAGAIN : -ENODATA;
}

static int read_events(struct percall_counters *counters, uint64_t *values)
{
	struct percall_perf_state *perf = &counters->state.perf;
	int err;

	if (!perf->counter_count)
		return 0;
	if (!counters->state.by_syscall && !counters->state.hybrid)
		return read_by_instruction(perf, values);
	do
		err = read_groups(counters, values);
	while (err == -EAGAIN);
	return err ? -ENODATA : 0;
}

static int perf_open_turn(struct percall_counters *counters, unsigned int events)
{
	struct percall_perf_state *perf = &counters->state.perf;
	unsigned int core_types = percall_core_types(counters->plan, events);
	uint64_t values[PERCALL_MAX_EVENTS];
	int err = 0;

	counters->state.hybrid = core_types;
	if (!core_types)
		err = open_group(counters, events, 0);
	for (unsigned int i = 0; i < core_types && !err; i++)
		err = open_group(counters, events, counters->plan->core_types[i]);
	for (unsigned int i = 0; i < perf->counter_count; i++)
		perf->counters[i].shift = -page_of(&perf->counters[i])->pmc_width & 63;

	/* The open leaves out the counters that others have pinned; the first read does not. */
	if (!err && read_events(counters, values))
		err = -ENOSPC;
	if (err)
		perf_close_turn(counters);
	return err;
}

/*
 * After a switch the ticker has work to do, and the events are read again. Whatever they counted
 * between the two readings is percall's own and is left out for good, so that a call costs the same
 * instructions whether or not it slept.
 */
static int perf_read(struct percall_counters *counters, uint64_t *values, uint64_t *timer)
{
	struct percall_perf_state *perf = &counters->state.perf;
	uint64_t counts[PERCALL_EVENT_KINDS], kept[PERCALL_MAX_EVENTS];
	unsigned int events = counters->counted & ~counters->state.software;
	struct percall_ticker *ticker = &counters->ticker;
	const uint64_t *first = values;
	struct percall_time now = {};
	int err;

	for (int tries = SNAPSHOT_TRIES;; tries--) {
		err = read_events(counters, values);
		counts[PERCALL_EVENT_VOLUNTARY] = perf->switches.voluntary;
		counts[PERCALL_EVENT_INVOLUNTARY] = perf->switches.involuntary;
		counts[PERCALL_EVENT_SWITCHES] =
			perf->switches.voluntary + perf->switches.involuntary;
		counts[PERCALL_EVENT_FAULTS] = percall_rings_faults(counters);
		if (!tries || percall_ticker_try(ticker, percall_timer(), &now))
			break;
		now = percall_rings_settle(counters);
		for (unsigned int left = first == values && !err ? events : 0; left; first = kept) {
			unsigned int i = percall_take_bit(&left);

			kept[i] = values[i];
		}
	}
	for (unsigned int left = err ? 0 : events; left;) {
		unsigned int i = percall_take_bit(&left);

		perf->left_out[i] += values[i] - first[i];
		values[i] -= perf->left_out[i];
	}
	percall_store_software(counters, now.ticks, counts, values);
	*timer = now.timer;
	return err;
}

const struct percall_source percall_perf_source = {
	.kinds = PERCALL_TIME_KINDS | PERCALL_USAGE_KINDS | PERCALL_BIT(PERCALL_EVENT_PERF),
	.open = percall_rings_open,
	.close = percall_rings_close,
	.open_turn = perf_open_turn,
	.close_turn = perf_close_turn,
	.settle = percall_rings_settle,
	.read = perf_read,
};
