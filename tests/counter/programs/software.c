// SPDX-License-Identifier: MIT
/* software LABEL: ticks and software counts from the source in $PERCALL_SOURCE. */
#include "tests/counter/programs/quiet.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>

static const char *source;

static bool on(const char *name)
{
	return !strcmp(source, name);
}

static void work(double ns)
{
	double end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		known_loop(20000);
}

/* The time that this thread has spent waiting for a CPU, or NAN if the kernel does not say. */
static double waited_ns(void)
{
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	char line[128], *field = NULL;

	if (file) {
		field = fgets(line, sizeof(line), file) ? strchr(line, ' ') : NULL;
		fclose(file);
	}
	return field ? strtod(field, NULL) : NAN;
}

/* Works for 25 ms, and returns the time that a host took meanwhile: neither run nor waited. */
static double work_and_lose(void)
{
	double lost = clock_ns(CLOCK_THREAD_CPUTIME_ID) + waited_ns() - clock_ns(CLOCK_MONOTONIC);

	work(25e6);
	lost += clock_ns(CLOCK_MONOTONIC) - waited_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID);
	return fmax(lost, 0);
}

/*
 * Ticks over 50 ms of work and @extra, in thousandths of the kernel's own account. That account may
 * leave out what a host takes, and ticks may not. What it takes during @extra cannot be known, so
 * the best of a few tries counts.
 *
 * The kernel also charges a sleeper from its wake-up, though the CPU may take tens of microseconds
 * more to leave idle and switch to it. So its account of @extra is only an upper bound.
 */
static double share_of_cpu_clock(void (*extra)(void))
{
	struct percall_set *set = open_set("ticks");
	double share = 0;

	for (int attempt = 0; attempt < 30 && fabs(share - 1000) > 50; attempt++) {
		double cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), extra_ns, lost_ns, ns;
		uint64_t start = count(set);

		lost_ns = work_and_lose();
		extra_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		if (extra)
			extra();
		extra_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - extra_ns;
		lost_ns += work_and_lose();
		ns = (double)(count(set) - start) * 1e9 / (double)percall_tick_hz();
		cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
		share = 1000 * ns / fmin(fmax(ns, cpu_ns - extra_ns), cpu_ns + lost_ns);
	}
	percall_close(set);
	return share;
}

static void sleep_long(void)
{
	usleep(100000);
}

/* More switches than perf's ring holds. */
static void sleep_often(void)
{
	for (int i = 0; i < 150; i++)
		usleep(300);
}

static pid_t start_rival(void)
{
	pid_t rival;

	run_on(sched_getcpu());
	rival = fork();
	if (!rival) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		known_loop(UINT64_MAX);
	}
	return rival;
}

static void end_rival(pid_t rival, const cpu_set_t *cpus)
{
	kill(rival, SIGKILL);
	waitpid(rival, NULL, 0);
	sched_setaffinity(0, sizeof(*cpus), cpus);
}

static void test_ticks(const cpu_set_t *cpus)
{
	pid_t rival;

	between("ticks follow the CPU clock", share_of_cpu_clock(NULL), 950, 1050);
	between("a sleep is not charged", share_of_cpu_clock(sleep_long), 950, 1050);
	between("nor are 150 between two reads", share_of_cpu_clock(sleep_often), 950, 1050);
	rival = start_rival();
	between("nor is a rival on the same CPU", share_of_cpu_clock(NULL), 950, 1050);
	end_rival(rival, cpus);
}

/* The kernel's counts are taken outside the reads, so they may have a stray switch more. */
static void test_switches(const cpu_set_t *cpus)
{
	struct percall_set *set = open_set("voluntary-switches,involuntary-switches,cs");
	struct rusage before[2], after[2];
	uint64_t start[3], end[3];
	pid_t rival = start_rival();

	getrusage(RUSAGE_THREAD, &before[0]);
	must(PERCALL_READ(set, start), "read");
	getrusage(RUSAGE_THREAD, &before[1]);
	for (int i = 0; i < 20; i++)
		usleep(1000);
	work(30e6);
	getrusage(RUSAGE_THREAD, &after[0]);
	must(PERCALL_READ(set, end), "read");
	getrusage(RUSAGE_THREAD, &after[1]);
	end_rival(rival, cpus);

	between("sleeps agree with getrusage", end[0] - start[0],
		after[0].ru_nvcsw - before[1].ru_nvcsw, after[1].ru_nvcsw - before[0].ru_nvcsw + 2);
	between("so do preemptions", end[1] - start[1],
		fmax(after[0].ru_nivcsw - before[1].ru_nivcsw - 2, 1),
		after[1].ru_nivcsw - before[0].ru_nivcsw + 2);
	is("switches are their sum", end[2] - start[2], end[0] - start[0] + end[1] - start[1]);
	percall_close(set);
}

static void touch_pages(size_t pages)
{
	size_t size = pages * 4096;
	char *memory = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += 4096)
		((volatile char *)memory)[at] = 1;
	munmap(memory, size);
}

/* A few more faults come from the first use of code and stack. */
static void test_control(void)
{
	struct percall_set *set = open_set("page-faults");
	uint64_t held, both[2];

	touch_pages(1000);
	between("1000 new pages are 1000 faults", count(set), 1000, 1010);
	must(percall_stop(set) ?: percall_stop(set), "stop");
	held = count(set);
	touch_pages(100);
	is("a stopped set holds its count", count(set), held);
	must(percall_start(set) ?: percall_start(set), "start");
	touch_pages(200);
	between("and goes on from there", count(set) - held, 200, 205);
	must(percall_reset(set), "reset");
	touch_pages(50);
	between("a reset starts from zero", count(set), 50, 55);

	is("a change to an unknown event fails", percall_change(set, "ticks,r0x"),
	   percall_open(&(struct percall_set *){ NULL }, "r0x"));
	between("and leaves the count alone", count(set), 50, 1000);
	must(percall_change(set, " Ticks , PAGE_FAULTS\r\n"), "change");
	touch_pages(70);
	must(PERCALL_READ_FENCED(set, both), "read");
	between("a change counts the new events from zero", both[1], 70, 75);
	is("too small an array is refused", PERCALL_READ(set, &held), -EOVERFLOW);
	percall_close(set);
}

static void *read_in_thread(void *set)
{
	uint64_t value;

	return (void *)(intptr_t)PERCALL_READ((struct percall_set *)set, &value);
}

static void test_owner(void)
{
	struct percall_set *set = open_set("ticks");
	pthread_t thread;
	uint64_t value;
	void *result;
	int status;

	is("the source is the one asked for", on(percall_source(set)), true);
	pthread_create(&thread, NULL, read_in_thread, set);
	pthread_join(thread, &result);
	is("another thread cannot read", (intptr_t)result, -EPERM);

	/* The raw call, which runs no fork handler. */
	if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) {
		bool refused = PERCALL_READ(set, &value) == -ESTALE && percall_stop(set) == -ESTALE;

		percall_close(set);
		_exit(!refused || !count(open_set("ticks")));
	}
	wait(&status);
	is("nor can a child, which can open its own", status, 0);
	for (int fd = 3; fd < 1024; fd++)
		close(fd);
	value = count(set);
	work(1e6);
	between("closing every descriptor does no harm", count(set) - value, 1000, 1e12);
	percall_close(set);
}

static struct percall_set *shared;
static volatile uint64_t latest, handled, went_back;

static void check_order(void)
{
	uint64_t before = latest, now = count(shared);

	went_back += now < before;
	latest = now;
}

static void read_in_handler(int signo)
{
	(void)signo;
	check_order();
	if (++handled % 16 == 0)
		usleep(50);
}

static void test_signals(void)
{
	struct itimerval every = { .it_interval.tv_usec = 200, .it_value.tv_usec = 200 };

	shared = open_set("ticks");
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = read_in_handler }, NULL);
	setitimer(ITIMER_REAL, &every, NULL);
	while (handled < 200)
		check_order();
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
	is("ticks never go back, with a handler that reads and sleeps", went_back, 0);
	percall_close(shared);
}

static void count_signal(int signo)
{
	(void)signo;
	handled++;
}

static void test_overflow(void)
{
	struct percall_set *set = open_set("page-faults");

	handled = 0;
	signal(SIGRTMIN, count_signal);
	must(percall_overflow(set, 0, 100, SIGRTMIN) ?: percall_reset(set), "overflow");
	touch_pages(1050);
	is("a signal comes at every 100 faults", handled, 10);
	between("and the count stays right", count(set), 1050, 1060);
	must(percall_stop(set), "stop");
	touch_pages(500);
	is("none comes while stopped", handled, 10);
	is("a bad signal is refused", percall_overflow(set, 0, 100, 0), -ERANGE);
	is("so is a bad event", percall_overflow(set, 1, 100, SIGRTMIN), -EINVAL);
	percall_close(set);
}

static void test_module_counts(const cpu_set_t *cpus)
{
	struct percall_set *set = open_set("migrations,interrupts,runqueue-wait,task-clock");
	double wall_ns = clock_ns(CLOCK_MONOTONIC);
	pid_t rival = start_rival();
	uint64_t values[4];

	work(40e6);
	must(PERCALL_READ(set, values), "read");
	wall_ns = clock_ns(CLOCK_MONOTONIC) - wall_ns;
	end_rival(rival, cpus);
	between("waiting and running add up to the elapsed time", values[2] + values[3],
		wall_ns * 0.98, wall_ns * 1.02);
	must(percall_reset(set), "reset");
	work(100e6);
	must(PERCALL_READ(set, values), "read");
	between("100 ms of work has the timer's 25 interrupts", values[1], 24, 35);
	if (CPU_COUNT(cpus) > 1) {
		run_on(0);
		must(percall_reset(set), "reset");
		for (int i = 1; i <= 10; i++)
			run_on(i % 2);
		must(PERCALL_READ(set, values), "read");
		is("10 moves are 10 migrations", values[0], 10);
	}
	percall_close(set);
}

int main(int argc, char **argv)
{
	cpu_set_t cpus;

	source = getenv("PERCALL_SOURCE");
	if (argc != 2 || !source)
		return 2;
	label = argv[1];
	sched_getaffinity(0, sizeof(cpus), &cpus);

	test_ticks(&cpus);
	test_switches(&cpus);
	test_control();
	test_owner();
	test_signals();
	if (!on("clock")) {
		is("a million reads of ticks make no system call", read_quietly("ticks"), 0);
		is("nor do those with software counts", read_quietly("ticks,cs,faults"), 0);
	}
	if (on("perf"))
		test_overflow();
	if (on("module"))
		test_module_counts(&cpus);
	return 0;
}
