// SPDX-License-Identifier: MIT
/* Start, stop, reset, change, eviction and overflow. */
#include <signal.h>

#include "tests/kmod/guest/set.h"

/* The test's own instructions around a loop. */
#define SLACK 1500

CASE(a_stopped_slot_keeps_its_value_and_goes_on_from_it, PMU | EXACT)
{
	struct set set = OPEN(INSTRUCTIONS, TICKS, SOFTWARE(SLEEPS), INSTRUCTIONS);
	uint64_t stopped[3];

	spin(MS);
	usleep(1000);
	OK(ioctl(set.fd, PERCALL_IOC_STOP, 7));
	EQUAL(set.page->running, 8);
	for (int i = 0; i < 3; i++)
		stopped[i] = slot_value(set, i);
	spin(4 * MS);
	usleep(1000);
	for (int i = 0; i < 3; i++)
		EQUAL(slot_value(set, i), stopped[i]);

	OK(ioctl(set.fd, PERCALL_IOC_START, PERCALL_ALL_SLOTS));
	spin(MS);
	usleep(1000);
	BETWEEN(slot_value(set, 0), 4 * MS, 4 * MS + SLACK);
	BETWEEN(slot_value(set, 1), stopped[1] * 1.3, stopped[1] * 2.7);
	EQUAL(slot_value(set, 2), stopped[2] + 1);
	BETWEEN(slot_value(set, 3), 12 * MS, 12 * MS + 2 * SLACK);
}

CASE(reset_zeroes_the_slots_named, PMU | EXACT)
{
	struct set set = OPEN(INSTRUCTIONS, INSTRUCTIONS, SOFTWARE(SLEEPS), INSTRUCTIONS);

	spin(MS);
	usleep(1000);
	OK(ioctl(set.fd, PERCALL_IOC_STOP, 8));
	OK(ioctl(set.fd, PERCALL_IOC_RESET, 13));
	BETWEEN(slot_value(set, 0), 1, SLACK);
	BETWEEN(slot_value(set, 1), 2 * MS, 2 * MS + SLACK);
	EQUAL(slot_value(set, 2), 0);
	EQUAL(slot_value(set, 3), 0);
	EQUAL(set.page->running, 7);
}

CASE(events_can_be_changed_under_the_mapping, PMU)
{
	struct set set = OPEN(TICKS);

	spin(MS);
	OK(CONFIGURE(set.fd, SOFTWARE(MIGRATIONS), INSTRUCTIONS));
	EQUAL(slot_value(set, 0), 0);
	check_counts(set, 1, 10, 1000);
	/* The new ones need the counters that the old ones hold. */
	OK(configure_instructions(set.fd, GENERAL_COUNTERS, 0));
	OK(configure_instructions(set.fd, GENERAL_COUNTERS, 0));
	check_counts(set, GENERAL_COUNTERS - 1, 10, 1000);
	OK(CONFIGURE(set.fd, TICKS));
	CHECK(!slot_valid(set, 1));
	BETWEEN(set.page->ticks_offset + raw_ticks(), slot_value(set, 0) + 10000, INT64_MAX);
}

CASE(a_change_that_does_not_fit_leaves_the_old_slots_counting, PMU | EXACT)
{
	struct set set = OPEN(INSTRUCTIONS);

	spin(MS);
	FAILS(configure_instructions(set.fd, GENERAL_COUNTERS + 1, 0), ENOSPC);
	spin(MS);
	EQUAL(set.page->slot_count, 1);
	BETWEEN(slot_value(set, 0), 4 * MS, 4 * MS + SLACK);
}

CASE(more_events_than_counters_take_turns, PMU | EXACT)
{
	const uint32_t early = 0x00f, late = 0x0f0;
	struct set set = OPEN(TICKS);

	OK(configure_instructions(set.fd, 8, early));
	spin(MS);
	/* The early ones outrank the late ones in perf, which evicts those to make room. */
	FAILS(ioctl(set.fd, PERCALL_IOC_START, early), ENOSPC);
	EQUAL(set.page->running, late);
	spin(MS);
	OK(ioctl(set.fd, PERCALL_IOC_STOP, late));
	OK(ioctl(set.fd, PERCALL_IOC_START, early));
	spin(MS);
	BETWEEN(slot_value(set, 0), 2 * MS, 2 * MS + SLACK);
	BETWEEN(slot_value(set, 7), 4 * MS, 4 * MS + SLACK);
}

/* More slots than counters, against a model of what each should have seen. */
CASE(random_starts_stops_and_resets_match_a_model, PMU | EXACT)
{
	enum {
		SLOTS = GENERAL_COUNTERS + 2,
		UNIT = 400000,
		STEPS = 150
	};
	struct set set = OPEN(TICKS);
	uint64_t units[SLOTS] = { 0 };
	uint32_t running = 0;

	srandom(seed);
	OK(configure_instructions(set.fd, SLOTS, PERCALL_ALL_SLOTS));
	for (int step = 0; step < STEPS; step++) {
		uint32_t slots = random() % (1 << SLOTS), action = random() % 5;

		if (action == 0) {
			OK(ioctl(set.fd, PERCALL_IOC_RESET, slots));
		} else if (action <= 2) {
			OK(ioctl(set.fd, PERCALL_IOC_STOP, slots));
			running &= ~slots;
		} else if (__builtin_popcount(running | slots) > GENERAL_COUNTERS) {
			FAILS(ioctl(set.fd, PERCALL_IOC_START, slots), ENOSPC);
		} else {
			OK(ioctl(set.fd, PERCALL_IOC_START, slots));
			running |= slots;
		}
		move_to(random() % cpu_count());
		spin(UNIT / 2);

		EQUAL(set.page->running, running);
		for (int i = 0; i < SLOTS; i++) {
			if (action == 0 && slots >> i & 1)
				units[i] = 0;
			units[i] += running >> i & 1;
			BETWEEN(slot_value(set, i), units[i] * UNIT, units[i] * (UNIT + SLACK));
		}
	}
}

static void evict_for_a_while(struct set set)
{
	int fds[GENERAL_COUNTERS];

	for (int i = 0; i < GENERAL_COUNTERS; i++)
		fds[i] = perf_instructions((struct perf_event_attr){ .pinned = 1 }, -1, 0);
	CHECK(!slot_valid(set, 0));
	for (int i = 0; i < GENERAL_COUNTERS; i++)
		close(fds[i]);
}

CASE(an_evicted_slot_is_invalid_until_it_is_reset, PMU)
{
	struct set set = OPEN(INSTRUCTIONS, TICKS);
	struct percall_values values;

	evict_for_a_while(set);
	CHECK(!slot_valid(set, 0));
	usleep(1000);
	CHECK(!slot_valid(set, 0));
	OK(ioctl(set.fd, PERCALL_IOC_STOP, 1));
	CHECK(!slot_valid(set, 0));
	OK(ioctl(set.fd, PERCALL_IOC_START, 1));
	CHECK(!slot_valid(set, 0));
	OK(ioctl(set.fd, PERCALL_IOC_READ, &values));
	EQUAL(values.invalid, 1);
	CHECK(slot_valid(set, 1));

	OK(ioctl(set.fd, PERCALL_IOC_RESET, 1));
	check_counts(set, 0, 10, 1000);
}

CASE(eviction_on_arriving_at_a_full_cpu_is_seen, PMU | SMP)
{
	struct set set = OPEN(INSTRUCTIONS);

	for (int i = 0; i < GENERAL_COUNTERS; i++)
		perf_instructions((struct perf_event_attr){ .pinned = 1 }, -1, 1);
	CHECK(slot_valid(set, 0));
	move_to(1);
	CHECK(!slot_valid(set, 0));
	move_to(0);
	CHECK(!slot_valid(set, 0));
}

static volatile struct {
	long count;
	int slot;
	pid_t thread;
} signals;

static void on_overflow(int number, siginfo_t *info, void *context)
{
	signals.count++;
	signals.slot = info->si_int;
	signals.thread = gettid();
}

static void catch_overflows(void)
{
	struct sigaction action = { .sa_sigaction = on_overflow,
				    .sa_flags = SA_SIGINFO | SA_RESTART };

	OK(sigaction(SIGRTMIN, &action, NULL));
}

static void *take_signals(void *arg)
{
	/* Longer than a timer tick: QEMU's arm64 overflow interrupt may wait for the next one. */
	const uint64_t period = 10 * MS;
	struct set set = OPEN(TICKS, ALARM(period, SIGRTMIN));

	spin(period * 21 / 4);
	EQUAL(signals.count, 10);
	EQUAL(set.page->overflows[1], 10);
	EQUAL(signals.slot, 1);
	EQUAL(signals.thread, gettid());

	OK(ioctl(set.fd, PERCALL_IOC_STOP, 2));
	spin(period);
	EQUAL(signals.count, 10);
	OK(ioctl(set.fd, PERCALL_IOC_RESET, 2));
	OK(ioctl(set.fd, PERCALL_IOC_START, 2));
	spin(period * 9 / 20);
	EQUAL(set.page->overflows[1], 0);
	spin(period * 3 / 10);
	EQUAL(signals.count, 11);
	return NULL;
}

CASE(the_thread_gets_a_signal_every_period, PMU | EXACT)
{
	catch_overflows();
	pthread_join(start_thread(take_signals, NULL), NULL);
}

/* The signal is blocked, so that no handler adds to the loop's instructions. */
static void count_under_overflow(uint64_t period)
{
	struct set set;
	sigset_t blocked;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR1);
	OK(sigprocmask(SIG_BLOCK, &blocked, NULL));
	set = OPEN(ALARM(period, SIGUSR1));
	check_counts(set, 0, 100, 30000);
	BETWEEN(set.page->overflows[0], 2, slot_value(set, 0) / period);
}

CASE(counts_are_exact_under_overflow, PMU | EXACT)
{
	count_under_overflow(50000);
}

CASE(counts_are_exact_while_perf_throttles_the_overflows, PMU | EXACT)
{
	const char *limit = "/proc/sys/kernel/perf_event_max_sample_rate";
	long rate = read_number(limit);

	OK(write_number(limit, 500));
	count_under_overflow(PERCALL_MIN_PERIOD);
	OK(write_number(limit, rate));
}
