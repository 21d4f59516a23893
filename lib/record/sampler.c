// SPDX-License-Identifier: MIT
#include "lib/record/sampler.h"
#include "lib/counter/sys.h"
#include "lib/record/calibrate.h"
#include "lib/record/memory.h"
#include "lib/record/process.h"
#include "lib/sample/timer.h"

#include <linux/perf_event.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

/* Each period is a multiple of this, plus its event's index, which tells its samples apart. */
#define ROOM_FOR_SIGNALS (64UL << 10)
#define ODD_STEP 1009

#define LARGEST_RECORD 64

#define MEASURING_HZ 10000
#define MEASURED_SAMPLES 9

/* What one of perf's samples takes from the program, in ticks. */
static uint64_t sample_cost;

/* Not quite round, so as not to keep step with the kernel's tick or with the program. */
static uint64_t period_ns(unsigned int hz)
{
	return PERCALL_NS_PER_SECOND / hz / ODD_STEP * ODD_STEP;
}

static long open_event(struct perf_event_attr *attr)
{
	attr->size = sizeof(*attr);
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD;
	attr->exclude_hv = 1;
	return percall_syscall(SYS_perf_event_open, attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static void *map_ring(long fd)
{
	long ring = percall_syscall(SYS_mmap, NULL, 2 * percall_page_size(), PROT_READ | PROT_WRITE,
				    MAP_SHARED, fd, 0);

	return ring < 0 ? NULL : (void *)ring;
}

static long open_clock(unsigned int hz, bool switches, uint32_t *flags)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period_ns(hz),
		.context_switch = switches,
	};
	long fd = open_event(&attr);

	if (fd >= 0)
		return fd;
	attr.exclude_kernel = 1;
	*flags |= TREE_USER_SAMPLES;
	return open_event(&attr);
}

/*
 * Samples hardware event @index into the ring of @clock, about as often as that does, if a counter
 * is to spare. Instructions are left out: the probes add a known number, so timing gets them right.
 */
static void add_overflows(struct record_thread *thread, unsigned int index, long clock)
{
	const struct percall_plan *plan = thread->counters->plan;
	const struct percall_event *event = &plan->events[index];
	uint64_t periods =
		(thread->last_ticks - thread->pace.review_ticks) / thread->sampler.period;
	uint64_t period =
		(thread->last_values[index] - thread->first_values[index]) / (periods | 1);
	struct perf_event_attr attr = {
		.sample_period = (period / ODD_STEP + 1) * ODD_STEP + index,
		.pinned = 1,
	};
	long fd;

	if (event->kind != PERCALL_EVENT_PERF || event->type == PERF_TYPE_SOFTWARE ||
	    percall_event_is_instructions(event) || plan->turns > 1 || plan->core_types[0] ||
	    !(thread->counters->counted & 1U << index))
		return;
	percall_event_attr(event, &attr);
	fd = open_event(&attr);
	if (fd < 0)
		return;
	if (!percall_syscall(SYS_ioctl, fd, PERF_EVENT_IOC_SET_OUTPUT, clock))
		thread->sampler.overflows[index] = map_ring(fd);
	if (thread->sampler.overflows[index])
		thread->tree->overflows[index].period = attr.sample_period;
	percall_syscall(SYS_close, fd);
}

static void close_ring(void *ring)
{
	percall_syscall(SYS_munmap, ring, 2 * percall_page_size());
}

/* The median of the holes that samples leave in a loop that reads the timer. */
static uint64_t measure_sample_cost(uint64_t tick_hz)
{
	long fd = open_clock(MEASURING_HZ, false, &(uint32_t){ 0 });
	volatile struct perf_event_mmap_page *ring = fd < 0 ? NULL : map_ring(fd);
	uint64_t holes[MEASURED_SAMPLES], earlier = percall_timer(), before = earlier, head = 0;
	uint64_t deadline = before + tick_hz / 20;
	int count = 0;

	if (fd >= 0)
		percall_syscall(SYS_close, fd);
	if (!ring)
		return 0;
	while (count < MEASURED_SAMPLES && before < deadline) {
		uint64_t now_head = ring->data_head, now = percall_timer_exit();

		if (now_head != head) {
			int at = count++;

			for (; at && holes[at - 1] > now - earlier; at--)
				holes[at] = holes[at - 1];
			holes[at] = now - earlier;
			head = now_head;
		}
		earlier = before;
		before = now;
	}
	close_ring((void *)ring);
	return count ? holes[count / 2] : 0;
}

static bool start_perf(struct record_thread *thread, unsigned int hz)
{
	const struct percall_plan *plan = thread->counters->plan;
	struct record_sampler *sampler = &thread->sampler;
	void *ring;
	long fd;

	if (thread->counters->source == PERCALL_SOURCE_CLOCK || plan->no_timer)
		return false;
	fd = open_clock(hz, thread->sampling, &thread->tree->flags);
	if (fd < 0)
		return sampler->ring;
	ring = map_ring(fd);
	if (ring) {
		percall_sampler_stop(thread);
		sampler->ring = ring;
		sampler->period = plan->tick_hz / 1000 * period_ns(hz) / 1000000;
		for (unsigned int i = 1; thread->sampling && i < plan->count; i++)
			add_overflows(thread, i, fd);
	}
	percall_syscall(SYS_close, fd);
	return sampler->ring;
}

static void measure_shielded(void *thread)
{
	sample_cost =
		measure_sample_cost(((struct record_thread *)thread)->counters->plan->tick_hz) | 1;
}

uint64_t percall_sampler_cost(struct record_thread *thread)
{
	uint64_t most = thread->sampler.period / 2;

	if (thread->sampler.ring && !sample_cost)
		percall_shield_for(thread->header, measure_shielded, thread);
	if (thread->sampler.ring)
		thread->sampler.cost = sample_cost < most ? sample_cost : most;
	return thread->sampler.cost;
}

static void take_signal(const void *context)
{
	const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
	struct record_thread *thread = percall_thread_current();

	if (!thread)
		return;
#ifdef __x86_64__
	thread->sampler.address = machine->gregs[REG_RIP];
#else
	thread->sampler.address = machine->pc;
#endif
	thread->sampler.signals++;
}

/*
 * A signal's frame goes on the program's stack, unless the thread has an alternate one. It may not
 * fit on a small one, and nothing tells the size of a fiber's. The main thread's grows as needed.
 */
static bool has_room_for_signals(const struct record_thread *thread)
{
	uintptr_t sp = frame_sp(thread->hot.top) & -percall_page_size();

	if (!percall_sample_cramped())
		return true;
	return !thread->has_fibers && (!sp || thread->tree->tid == percall_syscall(SYS_getpid) ||
				       !percall_syscall(SYS_madvise, sp - ROOM_FOR_SIGNALS,
							ROOM_FOR_SIGNALS, MADV_POPULATE_READ));
}

/*
 * A timer on the thread's CPU clock fires on the kernel's tick, as the thread returns to user mode.
 * So unlike a faster timer it never interrupts a system call.
 */
static void start_timer(struct record_thread *thread)
{
	struct sigevent event = {
		.sigev_notify = SIGEV_THREAD_ID,
		.sigev_signo = PERCALL_SAMPLE_SIGNAL,
		.sigev_value.sival_ptr = take_signal,
		._sigev_un._tid = thread->tree->tid,
	};
	struct itimerspec every = { .it_value.tv_nsec = 1, .it_interval.tv_nsec = 100000 };
	struct record_sampler *sampler = &thread->sampler;
	struct timespec tick;

	if ((!sampler->period && !has_room_for_signals(thread)) ||
	    percall_sample_listen(take_signal) || sampler->period ||
	    clock_getres(CLOCK_MONOTONIC_COARSE, &tick) ||
	    percall_sample_timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &sampler->timer))
		return;
	percall_syscall(SYS_timer_settime, sampler->timer, 0, &every, NULL);
	sampler->period = thread->counters->plan->tick_hz / 1000 * tick.tv_nsec / 1000000;
}

struct request {
	struct record_thread *thread;
	unsigned int hz;
};

static void start_shielded(void *context)
{
	const struct request *request = context;

	if (!start_perf(request->thread, request->hz) && request->thread->sampling)
		start_timer(request->thread);
	percall_sampler_watch(request->thread);
}

void percall_sampler_start(struct record_thread *thread, unsigned int hz)
{
	percall_shield_for(thread->header, start_shielded, &(struct request){ thread, hz });
	thread->sampler.hz = hz;
	if (thread->sampler.period && thread->sampling)
		thread->tree->sample_period = thread->sampler.period;
}

void percall_sampler_stop(struct record_thread *thread)
{
	struct record_sampler *sampler = &thread->sampler;

	thread->hot.alarm = thread->epoch_now;
	for (int i = 0; i < PERCALL_MAX_EVENTS; i++)
		if (sampler->overflows[i])
			close_ring(sampler->overflows[i]);
	if (sampler->ring) {
		/*
		 * This may be a signal handler that interrupted a probe about to read the ring. So
		 * its place stays mapped, at no cost in memory, until the next one is retired.
		 */
		percall_syscall(SYS_mmap, sampler->ring, 2 * percall_page_size(), PROT_READ,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
		if (thread->retired_ring)
			close_ring(thread->retired_ring);
		thread->retired_ring = sampler->ring;
	} else if (sampler->period) {
		percall_sample_timer_delete(sampler->timer);
	}
	memory_zero(sampler, sizeof(*sampler));
}

bool percall_sampler_outdated(struct record_thread *thread, unsigned int hz)
{
	/* glibc may have taken the timer's signal back. */
	return thread->sampler.ring ? thread->sampler.hz != hz : thread->sampler.period;
}

void percall_sampler_watch(struct record_thread *thread)
{
	struct record_sampler *sampler = &thread->sampler;
	struct perf_event_mmap_page *ring = sampler->ring;
	const volatile void *word = thread->epoch_now;
	uint32_t calm = thread->epoch;

	if (ring) {
		word = &ring->data_head;
		calm = sampler->tail;
	} else if (sampler->period) {
		word = &sampler->signals;
		calm = sampler->signals_seen;
	}
	thread->hot.alarm = word;
	thread->taken = calm;
	if (thread->sampling)
		thread->calm = SEEN_CALM | calm;
	else if (thread->header->settings.mode == SEGMENT_EXACT && !thread->hot.many &&
		 !thread->trace_ticks && !(thread->tree->flags & TREE_NESTED))
		thread->calm = SEEN_PLAIN;
	else
		thread->calm = SEEN_TIME_ALL;
}

static uint64_t ring_word(const struct perf_event_mmap_page *ring, uint64_t at)
{
	return *(const uint64_t *)((const char *)ring + ring->data_offset +
				   (at & (ring->data_size - 1)));
}

static bool next_in_ring(struct record_sampler *sampler, struct record_sample *sample)
{
	struct perf_event_mmap_page *ring = sampler->ring;

	if (ring->data_head - sampler->tail > ring->data_size - LARGEST_RECORD)
		sampler->dropped = true;
	while (sampler->tail < __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
		union {
			uint64_t word;
			struct perf_event_header header;
		} record = { ring_word(ring, sampler->tail) };

		sample->address = ring_word(ring, sampler->tail + 8);
		sample->count = ring_word(ring, sampler->tail + 16);
		sample->event = sample->count % ODD_STEP;
		sampler->dropped |= record.header.type == PERF_RECORD_THROTTLE ||
				    record.header.type == PERF_RECORD_UNTHROTTLE;
		sampler->tail += record.header.size;
		__atomic_store_n(&ring->data_tail, sampler->tail, __ATOMIC_RELEASE);
		if (record.header.type == PERF_RECORD_SAMPLE &&
		    (!sample->event ||
		     (sample->event < PERCALL_MAX_EVENTS && sampler->overflows[sample->event])))
			return true;
	}
	return false;
}

bool percall_sampler_next(struct record_thread *thread, struct record_sample *sample)
{
	struct record_sampler *sampler = &thread->sampler;

	if (sampler->ring && next_in_ring(sampler, sample))
		return true;
	if (sampler->signals_seen != __atomic_load_n(&sampler->signals, __ATOMIC_RELAXED)) {
		sampler->signals_seen++;
		sample->address = sampler->address;
		sample->event = 0;
		return true;
	}
	percall_sampler_watch(thread);
	return false;
}
