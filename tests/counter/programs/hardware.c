// SPDX-License-Identifier: MIT
/* hardware LABEL: hardware counts from the source in $PERCALL_SOURCE, in the emulated guest. */
#include "lib/counter/source.h"
#include "tests/counter/programs/quiet.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

#define THREADS 6
#define SAMPLES 40
#define ROUNDS 100000
#define FOUR "instructions,cycles,instructions,cycles"

/* A read that a switch interrupts starts over, which takes up to this many instructions. */
#define RETRY 400

static __attribute__((noinline)) uint64_t measure(struct percall_set *set, uint64_t rounds)
{
	uint64_t start = count(set);

	known_loop(rounds);
	return count(set) - start;
}

/* The instructions of @rounds more rounds. */
static int64_t net(struct percall_set *set, uint64_t rounds)
{
	return measure(set, 1 + rounds) - measure(set, 1);
}

struct tally {
	pthread_t thread;
	int exact, wrong;
};

static void *count_loops(void *data)
{
	struct percall_set *set = open_set("instructions");
	int cpus = sysconf(_SC_NPROCESSORS_ONLN);
	struct tally *tally = data;

	for (int i = 0; i < SAMPLES; i++) {
		int64_t error = net(set, ROUNDS * (1 + i % 8)) - 2 * ROUNDS * (1 + i % 8);

		tally->exact += !error;
		tally->wrong += llabs(error) > RETRY;
		if (i % 5 == 0)
			run_on(i % cpus);
	}
	percall_close(set);
	return NULL;
}

static void test_threads(const char *name)
{
	struct tally tallies[THREADS] = {};
	int exact = 0, wrong = 0;

	for (int i = 0; i < THREADS; i++)
		pthread_create(&tallies[i].thread, NULL, count_loops, &tallies[i]);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(tallies[i].thread, NULL);
		exact += tallies[i].exact;
		wrong += tallies[i].wrong;
	}
	between(name, wrong ? -wrong : exact, THREADS * SAMPLES - 3, THREADS * SAMPLES);
}

/* A pinned event for all of @cpu, which outranks any thread's. */
static int pin_counter(int cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = PERF_COUNT_HW_INSTRUCTIONS,
					.pinned = 1 };
	int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);

	must(fd < 0 ? -errno : 0, "pinning a counter");
	return fd;
}

static void test_snapshot(void)
{
	struct percall_set *set = open_set(FOUR), *mixed = open_set("cs,instructions,ticks");
	uint64_t start[4] = {}, end[4] = {}, mixed_start[8] = {}, mixed_end[8] = {};

	must(PERCALL_READ(set, start) ?: PERCALL_READ(mixed, mixed_start), "read");
	known_loop(ROUNDS);
	usleep(1000);
	must(PERCALL_READ(mixed, mixed_end) ?: PERCALL_READ(set, end), "read");
	between("four counters: the first has the loop", end[0] - start[0], 2 * ROUNDS,
		2 * ROUNDS + 3000);
	between("and its twin agrees", end[2] - start[2], end[0] - start[0] - RETRY,
		end[0] - start[0] + RETRY);
	between("a mixed set has the loop too", mixed_end[1] - mixed_start[1], 2 * ROUNDS,
		2 * ROUNDS + 3000);
	between("and the sleep", mixed_end[0] - mixed_start[0], 1, 3);
	is("no read is by system call",
	   percall_reads_by_syscall(set) | percall_reads_by_syscall(mixed), 0);
	percall_close(mixed);

	is("more events than counters are refused", percall_change(set, FOUR "," FOUR "," FOUR),
	   -ENOSPC);
	is("and the old ones still count", PERCALL_READ(set, start) ?: start[0] > end[0], true);
	percall_close(set);
}

static void test_control(void)
{
	struct percall_set *set = open_set("instructions");

	known_loop(ROUNDS);
	must(percall_stop(set), "stop");
	known_loop(10 * ROUNDS);
	must(percall_start(set), "start");
	known_loop(ROUNDS);
	between("a stop leaves out a loop", count(set), 4 * ROUNDS, 4 * ROUNDS + 3000);
	must(percall_reset(set), "reset");
	between("a reset starts from zero", count(set), 1, 1000);
	percall_close(set);
}

static volatile int signals;

static void count_signal(int signo)
{
	(void)signo;
	signals++;
}

/* The emulated arm64 raises an overflow late, so the periods are long. */
static void test_overflow(void)
{
	const uint64_t period = 200 * ROUNDS;
	struct percall_set *set = open_set("instructions");

	signal(SIGRTMIN, count_signal);
	is("too short a period is refused", percall_overflow(set, 0, 10, SIGRTMIN), -ERANGE);
	must(percall_overflow(set, 0, period, SIGRTMIN), "overflow");
	between("counts stay exact through overflows, but for the handler's own",
		net(set, period * 11 / 4), period * 5.5 - RETRY, period * 5.5 + RETRY);
	is("and 5.5 periods bring 5 signals", signals, 5);
	must(percall_overflow(set, 0, 0, 0), "cancel");
	known_loop(period);
	is("none comes once cancelled", signals, 5);
	percall_close(set);
}

/* The read that hybrid CPUs need. No emulator has a hybrid x86, so this calls it directly. */
static void test_guard(void)
{
	const struct itimerval often = { { .tv_usec = 53 }, { .tv_usec = 53 } };
	struct percall_set *set = open_set("instructions");
	bool module = !strcmp(percall_source(set), "module");
	const volatile uint32_t *sequence = module ? &set->page->sequence : &set->perf->page->lock;
	const volatile uint32_t *index =
		module ? (const uint32_t *)&set->page->slots[0].index : &set->perf->page->index;
	int right = 0, wrong = 0;
	uint64_t raw = 0;

	is("a guarded read refuses a stale page",
	   percall_pmc_guarded(sequence, *sequence - 1, *index - 1, &raw), false);
	signal(SIGALRM, count_signal);
	setitimer(ITIMER_REAL, &often, NULL);
	for (signals = 0; signals < 200;) {
		uint32_t expected = *sequence, number = *index - 1, before = percall_pmc(number);
		bool read = percall_pmc_guarded(sequence, expected, number, &raw);
		uint32_t whole = percall_pmc(number) - before, part = raw - before;

		if (*sequence == expected)
			++*(read && part && part < whole ? &right : &wrong);
	}
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	between("and otherwise gives the counter, through signals", wrong ? -wrong : right, 1000,
		1e9);
	percall_close(set);
}

static void test_eviction(void)
{
	struct percall_set *set;
	uint64_t value;
	int fds[8];

	run_on(0);
	set = open_set("instructions");
	for (int i = 0; i < 8; i++)
		fds[i] = pin_counter(0);
	is("a read of an evicted counter fails", PERCALL_READ(set, &value), -ENODATA);
	for (int i = 0; i < 8; i++)
		close(fds[i]);
	usleep(1000);
	is("also once there is room again", PERCALL_READ(set, &value), -ENODATA);
	must(percall_reset(set), "reset");
	between("a reset brings it back", net(set, ROUNDS), 2 * ROUNDS - RETRY, 2 * ROUNDS + RETRY);
	percall_close(set);
}

int main(int argc, char **argv)
{
	int fd;

	if (argc != 2)
		return 2;
	label = argv[1];
	test_threads("six threads count known loops exactly");
	fd = pin_counter(0);
	test_threads("also beside a pinned event for the whole CPU");
	close(fd);
	test_snapshot();
	test_control();
	test_overflow();
	is("a million reads make no system call", read_quietly("instructions,cycles"), 0);
	test_guard();
	test_eviction();
	return 0;
}
