// SPDX-License-Identifier: MIT
/* Checks of the counters against work whose counts are known. */
#include "tools/doctor/selftest.h"
#include "tools/doctor/loop.h"

#include <glib.h>
#include <math.h>
#include <percall.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* A host that takes the CPU from a guest spoils a check, but not this many in a row. */
#define ATTEMPTS 8
#define ROUNDS 1000000

/* Real CPUs count an extra instruction or so for each interrupt. */
#define SLACK 0.001

static double clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Keeps the first error in @finding. */
static double count(struct percall_set *set, struct finding *finding)
{
	uint64_t value = 0;
	int err = PERCALL_READ_FENCED(set, &value);

	finding->err = finding->err ?: err;
	return (double)value;
}

static void expect(struct finding *finding, double expected, double below, double above)
{
	finding->low = expected - below;
	finding->high = expected + above;
}

/* In microseconds, beside the kernel's own account of the thread's time. */
static struct finding check_time(struct percall_set *set, unsigned long sleep_us)
{
	struct finding finding = {};
	double cpu_us = -clock_ns(CLOCK_THREAD_CPUTIME_ID), start = count(set, &finding);

	g_usleep(sleep_us);
	known_loop(10 * ROUNDS);
	finding.observed = (count(set, &finding) - start) * 1e6 / (double)percall_tick_hz();
	cpu_us = (cpu_us + clock_ns(CLOCK_THREAD_CPUTIME_ID)) / 1000;
	expect(&finding, cpu_us, cpu_us / 20, cpu_us / 20);
	return finding;
}

static struct finding check_work(struct percall_set *set)
{
	return check_time(set, 0);
}

static struct finding check_sleep(struct percall_set *set)
{
	return check_time(set, 20000);
}

static struct finding check_switches(struct percall_set *set)
{
	struct finding finding = {};
	struct rusage before, after;
	double start;

	getrusage(RUSAGE_THREAD, &before);
	start = count(set, &finding);
	for (int i = 0; i < 10; i++)
		g_usleep(200);
	finding.observed = count(set, &finding) - start;
	getrusage(RUSAGE_THREAD, &after);
	expect(&finding, (double)(after.ru_nvcsw - before.ru_nvcsw), 0, 0);
	return finding;
}

static struct finding check_faults(struct percall_set *set)
{
	const size_t pages = 100, size = sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, pages * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct finding finding = {};
	double start;

	if (memory == MAP_FAILED)
		return (struct finding){ .err = -errno };
	madvise(memory, pages * size, MADV_NOHUGEPAGE);
	start = count(set, &finding);
	for (size_t i = 0; i < pages; i++)
		((volatile char *)memory)[i * size] = 1;
	finding.observed = count(set, &finding) - start;
	munmap(memory, pages * size);
	expect(&finding, (double)pages, 0, 0);
	return finding;
}

/* What ROUNDS more rounds add, so that the reads themselves cancel out. */
static struct finding count_rounds(struct percall_set *set)
{
	struct finding finding = {};

	for (volatile int length = 1; length <= 2; length++) {
		double start = count(set, &finding);

		known_loop((uint64_t)length * ROUNDS);
		finding.observed = count(set, &finding) - start - finding.observed;
	}
	return finding;
}

static struct finding check_instructions(struct percall_set *set)
{
	struct finding finding = count_rounds(set);

	expect(&finding, 2 * ROUNDS, 2 * ROUNDS * SLACK, 2 * ROUNDS * SLACK);
	return finding;
}

static struct finding check_branches(struct percall_set *set)
{
	struct finding finding = count_rounds(set);

	expect(&finding, ROUNDS, ROUNDS * SLACK, ROUNDS * SLACK);
	return finding;
}

/* No CPU runs more than a few rounds a cycle, or needs ten cycles for one. */
static struct finding check_cycles(struct percall_set *set)
{
	struct finding finding = count_rounds(set);

	finding.low = ROUNDS / 10.0;
	finding.high = ROUNDS * 10.0;
	return finding;
}

/* The same loop on each CPU in turn, which covers every type of core. */
static struct finding check_migration(struct percall_set *set)
{
	struct finding finding = {};
	double start = count(set, &finding), expected = 0;
	cpu_set_t allowed, one;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return (struct finding){ .err = -errno };
	for (int cpu = 0, left = CPU_COUNT(&allowed); left; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		left--;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		sched_setaffinity(0, sizeof(one), &one);
		known_loop(ROUNDS);
		g_usleep(100);
		expected += 2 * ROUNDS;
	}
	finding.observed = count(set, &finding) - start;
	sched_setaffinity(0, sizeof(allowed), &allowed);
	expect(&finding, expected, 0, expected * SLACK * 5);
	return finding;
}

static volatile sig_atomic_t signals;

static void on_overflow(int signo G_GNUC_UNUSED)
{
	signals++;
}

/* The last signal may come late, since an interrupt has to bring it. */
static struct finding check_overflow(struct percall_set *set)
{
	const int periods = 5;
	struct finding finding = {};

	signal(SIGRTMIN, on_overflow);
	signals = 0;
	finding.err = percall_overflow(set, 0, 4 * ROUNDS, SIGRTMIN);
	known_loop((2 * periods + 1) * ROUNDS);
	percall_overflow(set, 0, 0, 0);
	finding.observed = signals;
	expect(&finding, periods, 1, 0);
	return finding;
}

const struct selftest selftests[] = {
	{ "ticks", "us of work, by the CPU clock", check_work },
	{ "ticks", "the same beside 20 ms of sleep", check_sleep },
	{ "voluntary-switches", "10 short sleeps", check_switches },
	{ "page-faults", "100 new pages", check_faults },
	{ "instructions", "a loop of 2,000,000", check_instructions },
	{ "instructions", "the same on each CPU in turn", check_migration },
	{ "instructions", "signals at 5 overflows", check_overflow },
	{ "branches", "a loop of 1,000,000", check_branches },
	{ "cycles", "1,000,000 rounds of that loop", check_cycles },
	{},
};

bool selftest_run(const struct selftest *test, struct finding *finding, bool *opened)
{
	struct percall_set *set;
	bool passed = false;

	*finding = (struct finding){ .err = percall_open(&set, test->event) };
	/* A counter that stays at zero did open, and has failed. */
	*opened = !finding->err || finding->err == -EIO;
	for (int attempt = 0; set && !passed && attempt < ATTEMPTS; attempt++) {
		*finding = test->run(set);
		passed = !finding->err && finding->observed >= finding->low &&
			 finding->observed <= finding->high;
	}
	percall_close(set);
	return passed;
}

#define BATCHES 10
#define BATCH_SIZE 1000

double selftest_read_ns(const char *events, bool *by_syscall)
{
	double best = INFINITY;
	struct percall_set *set;
	int err = percall_open(&set, events);

	for (int batch = 0; !err && batch < BATCHES; batch++) {
		double start = clock_ns(CLOCK_MONOTONIC);
		uint64_t values[PERCALL_MAX_EVENTS];

		for (int i = 0; i < BATCH_SIZE; i++)
			err |= PERCALL_READ(set, values);
		best = fmin(best, (clock_ns(CLOCK_MONOTONIC) - start) / BATCH_SIZE);
	}
	*by_syscall = percall_reads_by_syscall(set);
	percall_close(set);
	return err ?: best;
}

double selftest_cpu_clock_ns(void)
{
	double best = INFINITY;

	for (int batch = 0; batch < BATCHES; batch++) {
		double start = clock_ns(CLOCK_MONOTONIC);

		for (int i = 0; i < BATCH_SIZE; i++)
			clock_ns(CLOCK_THREAD_CPUTIME_ID);
		best = fmin(best, (clock_ns(CLOCK_MONOTONIC) - start) / BATCH_SIZE);
	}
	return best;
}
