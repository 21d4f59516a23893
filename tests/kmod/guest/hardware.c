// SPDX-License-Identifier: MIT
/* Hardware counts are exact, whatever the scheduler and perf do meanwhile. */
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/kmod/guest/set.h"

CASE(a_known_loop_is_counted_exactly, PMU)
{
	struct percall_encoding raw = INSTRUCTIONS;
	struct set set;

	raw.type = PERCALL_TYPE_RAW;
	raw.config = RAW_INSTRUCTIONS;
	set = OPEN(TICKS, INSTRUCTIONS, raw);
	check_counts(set, 1, 200, 1000);
	check_counts(set, 2, 20, 100000);
}

CASE(cycles_are_counted, PMU | EXACT)
{
	struct set set = OPEN(CYCLES);
	uint64_t before = slot_value(set, 0), expected = RAW_INSTRUCTIONS == 0x08 ? 2 * MS : 6 * MS;

	spin(MS); /* the emulators take one cycle for an instruction on arm64, and three on x86 */
	BETWEEN(slot_value(set, 0) - before, expected, expected + 1000);
}

CASE(the_page_agrees_with_perf_and_with_the_ioctl, PMU | EXACT)
{
	int fd = perf_instructions((struct perf_event_attr){ .pinned = 1 }, 0, -1);
	struct set set = OPEN(INSTRUCTIONS);
	struct percall_values values;
	uint64_t ours, theirs;

	spin(MS);
	usleep(1000);
	ours = slot_value(set, 0);
	OK(ioctl(set.fd, PERCALL_IOC_READ, &values));
	theirs = perf_value(fd);
	EQUAL(values.slot_count, 1);
	EQUAL(values.invalid, 0);
	/* Each of the three also sees the few instructions between the reads. */
	BETWEEN(values.values[0], ours, ours + 200);
	BETWEEN(theirs, values.values[0], values.values[0] + 1000);
}

CASE(kernel_mode_is_counted_for_root, PMU | EXACT)
{
	struct set set = OPEN(HARDWARE(INSTRUCTIONS, .flags = PERCALL_EVENT_KERNEL));
	int fd = perf_instructions((struct perf_event_attr){ .exclude_user = 1 }, 0, -1);
	uint64_t theirs = perf_value(fd), ours = slot_value(set, 0);

	for (int i = 0; i < 20000; i++)
		getppid();
	spin(MS);
	ours = slot_value(set, 0) - ours;
	theirs = perf_value(fd) - theirs;
	BETWEEN(ours, theirs * 0.98, theirs); /* perf's includes its own read() */
}

static void nap(void)
{
	usleep(100);
}

CASE(counts_are_exact_across_sleeps, PMU)
{
	check_counts_across(OPEN(INSTRUCTIONS), 0, 100, 1000, nap);
}

static void hop(void)
{
	static __thread unsigned long mask = 1;

	mask ^= 3;
	syscall(SYS_sched_setaffinity, 0, sizeof(mask), &mask);
}

CASE(counts_are_exact_across_migrations, PMU | SMP)
{
	struct set set = OPEN(INSTRUCTIONS);

	check_counts_across(set, 0, 100, 1000, hop);
	BETWEEN(set.page->software[PERCALL_SW_MIGRATIONS], 100, 200);
}

static void *count_among_rivals(void *arg)
{
	unsigned long everywhere = -1;
	struct set set;

	OK(syscall(SYS_sched_setaffinity, 0, sizeof(everywhere), &everywhere));
	set = OPEN(INSTRUCTIONS, INSTRUCTIONS);
	check_counts(set, 0, 10, 400000);
	check_counts(set, 1, 3000, 100);
	BETWEEN(set.page->software[PERCALL_SW_PREEMPTIONS], 1, INT64_MAX);
	return NULL;
}

static void run_six_threads(void)
{
	pthread_t threads[6];

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = start_thread(count_among_rivals, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
}

CASE(six_threads_count_exactly, PMU | EXACT)
{
	run_six_threads();
}

/* Each of these that comes or goes makes perf move the other events to new counters. */
static void disturb_all_cpus(void)
{
	for (;;) {
		int fds[3];

		for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
			fds[i] = perf_instructions((struct perf_event_attr){ .pinned = 1 }, -1,
						   i % cpu_count());
			usleep(700);
		}
		for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
			close(fds[i]);
	}
}

CASE(six_threads_count_exactly_beside_pinned_cpu_wide_events, PMU | EXACT)
{
	pid_t rival = start_process(disturb_all_cpus);

	run_six_threads();
	kill_process(rival);
}

CASE(counts_follow_a_counter_that_moves_without_a_switch, PMU | SMP | EXACT)
{
	struct set set;
	int moves = 0;
	pid_t rival;

	move_to(1);
	rival = start_process(disturb_all_cpus);
	move_to(0);
	set = OPEN(INSTRUCTIONS);
	for (int i = 0; i < 200; i++) {
		uint64_t switches = set.page->software[PERCALL_SW_SWITCHES];
		int index = set.page->slots[0].index;

		check_counts(set, 0, 1, 30000);
		moves += index != set.page->slots[0].index &&
			 switches == set.page->software[PERCALL_SW_SWITCHES];
	}
	BETWEEN(moves, 3, 200);
	kill_process(rival);
}

CASE(counts_are_exact_while_perf_samples_and_multiplexes, PMU | EXACT)
{
	struct set set = OPEN(INSTRUCTIONS);

	for (int i = 0; i < 2 * GENERAL_COUNTERS; i++)
		perf_instructions((struct perf_event_attr){ .sample_period = 200000 + i }, 0, -1);
	check_counts(set, 0, 100, 50000);
}

static void yield(void)
{
	sched_yield();
}

static void count_between_yields(void)
{
	check_counts_across(OPEN(INSTRUCTIONS), 0, 200, 1000, yield);
}

/* perf swaps the contexts of tasks that inherited them, which must not carry our events along. */
CASE(counts_are_exact_under_inherited_perf_events, PMU | EXACT)
{
	pid_t early, late;

	perf_instructions((struct perf_event_attr){ .inherit = 1 }, 0, -1);
	early = start_process(count_between_yields);
	OPEN(INSTRUCTIONS);
	late = start_process(count_between_yields);
	count_between_yields();
	EQUAL(finish_process(early), 0);
	EQUAL(finish_process(late), 0);
}

CASE(two_sets_of_one_thread_are_independent, PMU)
{
	struct set first = OPEN(INSTRUCTIONS), second = OPEN(INSTRUCTIONS);

	check_counts(first, 0, 10, 1000);
	set_close(first);
	check_counts(second, 0, 10, 1000);
}

CASE(counts_pass_the_width_of_the_counter, PMU | EXACT | ARM64 | DEEP)
{
	struct set set = OPEN(INSTRUCTIONS);

	EQUAL(set.page->slots[0].mask, UINT32_MAX);
	check_counts(set, 0, 1, 1100 * MS);
}

static void read_a_million_times(void)
{
	struct set set = set_open_any();
	uint64_t last = 0;

	OK(ptrace(PTRACE_TRACEME, 0, 0, 0));
	syscall(SYS_kill, getpid(), SIGSTOP);
	for (int i = 0; i < 1000000; i++) {
		uint64_t value = slot_value(set, 0);

		CHECK(value >= last);
		last = value;
	}
	syscall(SYS_getppid);
}

CASE(reads_make_no_system_call, 0)
{
	pid_t pid = start_process(read_a_million_times);
	struct __ptrace_syscall_info next;

	EQUAL(waitpid(pid, NULL, 0), pid);
	OK(ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_TRACESYSGOOD));
	OK(ptrace(PTRACE_SYSCALL, pid, 0, 0));
	EQUAL(waitpid(pid, NULL, 0), pid);
	OK(ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof(next), &next));
	EQUAL(next.op, PTRACE_SYSCALL_INFO_ENTRY);
	EQUAL(next.entry.nr, SYS_getppid);
	kill_process(pid);
}

CASE(hardware_events_are_refused_without_a_pmu, NO_PMU)
{
	FAILS(CONFIGURE(device_open(), TICKS, INSTRUCTIONS), ENODEV);
}
