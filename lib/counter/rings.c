// SPDX-License-Identifier: MIT
/*
 * Ticks and software counts from perf, with no system call. One event writes a record with the
 * time at each switch of this thread, and another an empty record at each of its page faults. The
 * rings are mapped read-only, so the kernel overwrites old records and never drops new ones.
 */
#include "lib/counter/perf.h"

#include <errno.h>
#include <sys/resource.h>
#include <time.h>

struct switch_record {
	struct perf_event_header header;
	uint64_t time_ns;
};

/* A switch out, and the switch back in. The thread never sees one without the other. */
#define PAIR_SIZE (2 * sizeof(struct switch_record))

static int open_ring(struct perf_event_attr *attr,
		     const volatile struct perf_event_mmap_page **ring)
{
	int fd, err;

	attr->size = sizeof(*attr);
	attr->type = PERF_TYPE_SOFTWARE;
	attr->exclude_kernel = 1;
	attr->exclude_hv = 1;
	/* Nobody polls, so ask for as few wake-ups as the kernel allows. */
	attr->watermark = 1;
	attr->wakeup_watermark = UINT32_MAX / 2;
	fd = percall_perf_open(attr, -1);
	if (fd < 0)
		return fd;
	err = percall_perf_map(fd, 2, ring);
	percall_syscall(SYS_close, fd);
	return err;
}

static uint64_t kernel_preemptions(void)
{
	struct rusage usage = {};

	percall_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

static int open_switches(struct percall_counters *counters)
{
	struct percall_perf_state *perf = &counters->state.perf;
	struct perf_event_attr attr = {
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.context_switch = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC_RAW,
	};
	int err = open_ring(&attr, &perf->switch_ring);
	uint64_t head;

	if (err)
		return err;
	perf->switches.in_ns = percall_clock_ns(CLOCK_MONOTONIC_RAW);
	perf->involuntary_at_open = kernel_preemptions();
	perf->switches.running_ns = perf->switch_ring->time_running;

	/* Ticks start here, so the time that the open took, asleep or not, is of no interest. */
	head = perf->switch_ring->data_head;
	counters->ticker.last = counters->ticker.offset = percall_timer();
	counters->ticker.watch = (const volatile uint32_t *)&perf->switch_ring->data_head;
	counters->ticker.seen = head;
	perf->switches.tail = head;
	counters->knowable |= PERCALL_BIT(PERCALL_CAUSE_PREEMPTED);
	counters->causes[PERCALL_CAUSE_PREEMPTED] = (uint32_t *)&perf->switches.involuntary;
	return 0;
}

static int open_faults(struct percall_counters *counters)
{
	struct percall_perf_state *perf = &counters->state.perf;
	struct perf_event_attr attr = { .config = PERF_COUNT_SW_PAGE_FAULTS, .sample_period = 1 };
	int err = open_ring(&attr, &perf->fault_ring);

	if (err)
		return err;
	counters->knowable |= PERCALL_BIT(PERCALL_CAUSE_FAULT);
	counters->causes[PERCALL_CAUSE_FAULT] =
		(const volatile uint32_t *)&perf->fault_ring->data_head;
	return 0;
}

int percall_rings_open(struct percall_counters *counters)
{
	int err = counters->state.software ? open_switches(counters) : 0;

	/* A record makes its fault up to a third slower, so faults are watched only on request. */
	if (err || !(counters->state.kinds & PERCALL_BIT(PERCALL_EVENT_FAULTS)))
		return err;
	err = open_faults(counters);
	if (err)
		percall_rings_close(counters);
	return err;
}

void percall_rings_close(struct percall_counters *counters)
{
	percall_perf_unmap(counters->state.perf.switch_ring, 2);
	percall_perf_unmap(counters->state.perf.fault_ring, 2);
}

uint64_t percall_rings_faults(const struct percall_counters *counters)
{
	const volatile struct perf_event_mmap_page *ring = counters->state.perf.fault_ring;

	return ring ? ring->data_head / sizeof(struct perf_event_header) : 0;
}

static const volatile struct switch_record *
record_at(const volatile struct perf_event_mmap_page *ring, uint64_t position)
{
	const volatile char *data = (const volatile char *)ring + ring->data_offset;

	return (const volatile struct switch_record *)(data + (position & (ring->data_size - 1)));
}

/* Accounts for the records up to @head, and returns the time off the CPU that they show. */
static uint64_t take_records(const volatile struct perf_event_mmap_page *ring,
			     struct percall_switches *switches, uint64_t head)
{
	uint64_t off_ns = 0;

	for (; switches->tail + PAIR_SIZE <= head; switches->tail += PAIR_SIZE) {
		const volatile struct switch_record *out = record_at(ring, switches->tail);

		switches->in_ns = record_at(ring, switches->tail + sizeof(*out))->time_ns;
		off_ns += switches->in_ns - out->time_ns;
		if (out->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
			switches->involuntary++;
		else
			switches->voluntary++;
	}
	return off_ns;
}

/* Tells what kind the @lost switches were. Only events that ask for it get the system call. */
static void sort_lost(const struct percall_counters *counters, struct percall_switches *switches,
		      uint64_t lost)
{
	int64_t involuntary = 0;

	if (counters->state.kinds &
	    (PERCALL_BIT(PERCALL_EVENT_VOLUNTARY) | PERCALL_BIT(PERCALL_EVENT_INVOLUNTARY)))
		involuntary = kernel_preemptions() - counters->state.perf.involuntary_at_open -
			      switches->involuntary;
	if (involuntary < 0)
		involuntary = 0;
	if ((uint64_t)involuntary > lost)
		involuntary = lost;
	switches->involuntary += involuntary;
	switches->voluntary += lost - involuntary;
}

struct percall_time percall_rings_settle(struct percall_counters *counters)
{
	struct percall_perf_state *perf = &counters->state.perf;
	const volatile struct perf_event_mmap_page *ring = perf->switch_ring;
	struct percall_ticker before = counters->ticker;
	struct percall_switches old, new;
	uint64_t head, timer, lost;
	struct percall_time now;
	int64_t off_ns;

	if (!ring)
		return percall_ticker_correct(&counters->ticker, &before, percall_timer(), 0);
	percall_barrier();
	old = perf->switches;
	do {
		new = old;
		head = ring->data_head;
		timer = percall_timer();
		new.running_ns = ring->time_running;
		lost = 0;
		if (head - old.tail > ring->data_size) {
			new.tail = head - ring->data_size;
			lost = (new.tail - old.tail) / PAIR_SIZE;
		}
		off_ns = take_records(ring, &new, head);
	} while (ring->data_head != head);

	if (lost) {
		/* At each switch in, the kernel also publishes the time on a CPU so far. */
		off_ns = (new.in_ns - old.in_ns) - (new.running_ns - old.running_ns);
		sort_lost(counters, &new, lost);
	}
	perf->switches = new;
	now = percall_ticker_correct(
		&counters->ticker, &before, timer,
		off_ns > 0 ? percall_scale(off_ns, counters->state.ticks_per_ns) : 0);
	counters->ticker.seen = head;
	return now;
}
