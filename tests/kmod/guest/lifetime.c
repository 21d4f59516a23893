// SPDX-License-Identifier: MIT
/* Whatever happens to a thread, its descriptor, its mapping or the machine. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>

#include "tests/kmod/guest/set.h"

#define PASSED_FD 100
#define FTRACE_ENABLED "/proc/sys/kernel/ftrace_enabled"
#define TRACED_FUNCTIONS "/sys/kernel/tracing/enabled_functions"

/* For the threads and processes that a case starts. */
static struct set shared;

static void check_refused(int fd, int error)
{
	struct percall_values values;

	FAILS(ioctl(fd, PERCALL_IOC_READ, &values), error);
	FAILS(ioctl(fd, PERCALL_IOC_START, 1), error);
	FAILS(ioctl(fd, PERCALL_IOC_STOP, 1), error);
	FAILS(ioctl(fd, PERCALL_IOC_RESET, 1), error);
	FAILS(CONFIGURE(fd, TICKS), error);
	FAILS(page_map(fd), error);
}

static void check_ended(struct set set, enum percall_state state)
{
	EQUAL(set.page->state, state);
	for (int i = 0; i < PERCALL_MAX_SLOTS; i++)
		EQUAL(set.page->slots[i].index, PERCALL_INDEX_INVALID);
	check_refused(set.fd, ESRCH);
}

static void check_pmu_is_free(void)
{
	int fd = device_open();

	OK(configure_instructions(fd, GENERAL_COUNTERS, 0));
	close(fd);
}

static void use_parents_set(void)
{
	FAILS(madvise((void *)shared.page, PAGE, MADV_NORMAL), ENOMEM); /* it is not mapped */
	check_refused(shared.fd, EPERM);
	check_counts(OPEN(INSTRUCTIONS), 0, 10, 1000);
}

CASE(a_forked_child_has_no_page_and_cannot_use_the_descriptor, PMU)
{
	shared = OPEN(INSTRUCTIONS);
	FAILS(madvise((void *)shared.page, PAGE, MADV_DOFORK), EINVAL);
	EQUAL(finish_process(start_process(use_parents_set)), 0);
	check_counts(shared, 0, 10, 1000);
}

int after_exec(int fd, bool setuid)
{
	check_refused(fd, ESRCH);
	spin(10 * MS); /* an overflow signal would be fatal now */
	check_pmu_is_free();
	return setuid ? 42 : 41;
}

static void open_and_exec(const char *program)
{
	char fd[16];

	shared = OPEN(ALARM(4 * MS, SIGUSR1), TICKS, SOFTWARE(FAULTS), SOFTWARE(INTERRUPTS));
	snprintf(fd, sizeof(fd), "%d", shared.fd);
	OK(execl(program, program, "--after-exec", fd, NULL));
}

CASE(exec_ends_the_set, PMU)
{
	pid_t pid = fork();

	if (!pid)
		open_and_exec("/proc/self/exe");
	EQUAL(finish_process(pid), 41);
}

static void *exec_from_thread(void *arg)
{
	open_and_exec("/proc/self/exe");
	return NULL;
}

static void exec_in_second_thread(void)
{
	OPEN(INSTRUCTIONS);
	pthread_join(start_thread(exec_from_thread, NULL), NULL);
}

CASE(exec_by_a_second_thread_ends_every_set, PMU)
{
	EQUAL(finish_process(start_process(exec_in_second_thread)), 41);
}

static int exec_setuid(void *arg)
{
	open_and_exec("/tmp/setuid");
	return 1;
}

/* The child shares our memory, so its page is still mapped here while the setuid program runs. */
CASE(a_page_that_outlives_a_setuid_exec_shows_nothing_of_it, PMU)
{
	static char stack[1 << 16] __attribute__((aligned(16)));
	struct percall_page frozen;
	pid_t pid;

	EQUAL(system("cp /proc/$PPID/exe /tmp/setuid && chmod 4755 /tmp/setuid"), 0);
	become_nobody();
	pid = clone(exec_setuid, stack + sizeof(stack),
		    CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, NULL);
	OK(pid);
	CHECK(shared.page);
	while (shared.page->state == PERCALL_STATE_LIVE)
		usleep(100);
	frozen = *(const struct percall_page *)shared.page;
	EQUAL(finish_process(pid), 42);
	check_ended(shared, PERCALL_STATE_EXECED);
	EQUAL(memcmp(&frozen, (const void *)shared.page, sizeof(frozen)), 0);
}

static void *open_and_exit(void *arg)
{
	shared = set_open_any();
	return NULL;
}

CASE(exit_ends_the_set, 0)
{
	pthread_join(start_thread(open_and_exit, NULL), NULL);
	/* A thread can be joined before it has quite gone. */
	while (shared.page->state == PERCALL_STATE_LIVE)
		usleep(100);
	check_ended(shared, PERCALL_STATE_EXITED);
}

static void open_and_close_forever(void)
{
	move_to(cpu_count() - 1);
	OPEN(ALARM(100000, SIGURG));
	for (;;)
		set_close(set_open_any());
}

CASE(kill_at_any_moment_leaves_nothing_behind, PMU)
{
	for (int i = 0; i < 50; i++) {
		pid_t pid = start_process(open_and_close_forever);

		usleep(300 + 97 * i);
		kill_process(pid);
	}
	check_pmu_is_free();
}

CASE(the_mapping_alone_keeps_the_set_and_munmap_frees_the_pmu, PMU)
{
	struct set set = OPEN(TICKS);
	int other = device_open();

	OK(configure_instructions(set.fd, GENERAL_COUNTERS, 0));
	close(set.fd);
	check_counts(set, 0, 10, 1000);
	FAILS(CONFIGURE(other, INSTRUCTIONS), ENOSPC);
	OK(munmap((void *)set.page, PAGE));
	OK(CONFIGURE(other, INSTRUCTIONS));
}

static void *close_shared(void *arg)
{
	move_to(cpu_count() - 1);
	check_refused(shared.fd, EPERM);
	set_close(shared);
	return NULL;
}

CASE(another_thread_can_close_a_running_set_but_not_use_it, PMU)
{
	struct set own = OPEN(INSTRUCTIONS);

	signal(SIGUSR1, SIG_IGN);
	for (int i = 0; i < 30; i++) {
		pthread_t thread;

		shared = OPEN(ALARM(20000, SIGUSR1), TICKS, SOFTWARE(FAULTS), SOFTWARE(INTERRUPTS));
		thread = start_thread(close_shared, NULL);
		while (pthread_tryjoin_np(thread, NULL))
			spin(1000);
		check_counts(own, 0, 3, 1000);
	}
}

static void open_and_wait(void)
{
	OK(dup2(set_open_any().fd, PASSED_FD));
	pause();
}

CASE(a_descriptor_passed_to_another_process_is_useless_even_to_root, 0)
{
	pid_t pid = start_process(open_and_wait);
	int process = syscall(SYS_pidfd_open, pid, 0), fd;

	while ((fd = syscall(SYS_pidfd_getfd, process, PASSED_FD, 0)) < 0) {
		EQUAL(errno, EBADF);
		usleep(1000);
	}
	check_refused(fd, EPERM);
	kill_process(pid);
	check_refused(fd, ESRCH);
}

CASE(the_page_can_be_moved_dropped_and_mapped_again_but_not_grown, PMU)
{
	void *target = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct set set = OPEN(INSTRUCTIONS);

	FAILS(mremap((void *)set.page, PAGE, 2 * PAGE, MREMAP_MAYMOVE), EFAULT);
	set.page = mremap((void *)set.page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target);
	CHECK(set.page == target);
	check_counts(set, 0, 10, 1000);
	OK(madvise(target, PAGE, MADV_DONTNEED));
	check_counts(set, 0, 10, 1000);
	OK(munmap(target, PAGE));
	usleep(1000);
	set.page = page_map(set.fd);
	check_counts(set, 0, 10, 1000);
}

static int online_fd;

/* Pulls the CPU from under the thread. Raw calls, so that their length does not vary. */
static void unplug_own_cpu(void)
{
	unsigned long second = 2, both = 3;

	syscall(SYS_sched_setaffinity, 0, sizeof(second), &second);
	syscall(SYS_sched_setaffinity, 0, sizeof(both), &both);
	EQUAL(syscall(SYS_pwrite64, online_fd, "0", 1, 0), 1);
	EQUAL(syscall(SYS_pwrite64, online_fd, "1", 1, 0), 1);
}

CASE(counts_survive_cpu_hot_unplug, PMU | SMP)
{
	struct set set = OPEN(INSTRUCTIONS);

	online_fd = open("/sys/devices/system/cpu/cpu1/online", O_WRONLY);
	check_counts_across(set, 0, 3, 1000, unplug_own_cpu);
	BETWEEN(set.page->software[PERCALL_SW_MIGRATIONS], 9, 1000);
	move_to(1);
	check_counts(set, 0, 10, 1000);
}

static void wait_until_disarmed(void)
{
	for (int i = 0; i < 20 && file_has(TRACED_FUNCTIONS, "perf_event_update_userpage"); i++)
		usleep(200000);
	CHECK(!file_has(TRACED_FUNCTIONS, "perf_event_update_userpage"));
}

/* Returns 0 or the error. In Linux 7.3 the switch is still there, but refuses with EOPNOTSUPP. */
static int switch_ftrace_off(void)
{
	return write_number(FTRACE_ENABLED, 0) < 0 ? errno : 0;
}

CASE(ftrace_cannot_be_switched_off_under_a_set, PMU)
{
	struct set set = OPEN(INSTRUCTIONS);
	int error = switch_ftrace_off();

	CHECK(error == EBUSY || error == EOPNOTSUPP);
	CHECK(file_has(TRACED_FUNCTIONS, "perf_event_update_userpage"));
	OK(write_number("/sys/kernel/tracing/tracing_on", 0));
	check_counts(set, 0, 10, 1000);
	usleep(1000);
	check_counts(set, 0, 10, 1000);
}

CASE(hardware_is_refused_only_while_ftrace_is_off_and_the_rest_works, PMU)
{
	int error;

	wait_until_disarmed();
	error = switch_ftrace_off();
	if (error != EOPNOTSUPP) {
		EQUAL(error, 0);
		FAILS(CONFIGURE(device_open(), INSTRUCTIONS), EBUSY);
		CHECK(slot_value(OPEN(TICKS), 0));
		OK(write_number(FTRACE_ENABLED, 1));
	}
	check_counts(OPEN(INSTRUCTIONS), 0, 10, 1000);
}

CASE(a_dead_threads_set_does_not_keep_the_hooks_armed, PMU)
{
	pthread_join(start_thread(open_and_exit, NULL), NULL);
	wait_until_disarmed();
}

CASE(rmmod_waits_for_the_last_descriptor_and_mapping, 0)
{
	for (int i = 0; i < 3; i++) {
		struct set set = set_open_any();

		FAILS(module_unload(), EWOULDBLOCK);
		close(set.fd);
		FAILS(module_unload(), EWOULDBLOCK);
		CHECK(slot_valid(set, 0));
		OK(munmap((void *)set.page, PAGE));
		/* The hooks are still armed at this point. */
		OK(module_unload());
		spin(5 * MS);
		OK(module_load("all_users=1"));
	}
}

static void *reopen_shared(void *arg)
{
	FAILS(ioctl(device_open(), PERCALL_IOC_REOPEN, shared.page->id), ESRCH);
	return NULL;
}

CASE(only_its_thread_can_reopen_a_set, 0)
{
	struct set other = OPEN(TICKS);
	int fd = device_open();

	shared = OPEN(TICKS);
	close(shared.fd);
	pthread_join(start_thread(reopen_shared, NULL), NULL);
	FAILS(ioctl(fd, PERCALL_IOC_REOPEN, shared.page->id + 1), ESRCH);
	FAILS(ioctl(other.fd, PERCALL_IOC_REOPEN, shared.page->id), EEXIST);
	OK(ioctl(fd, PERCALL_IOC_REOPEN, shared.page->id));
	OK(ioctl(fd, PERCALL_IOC_STOP, 1));
	close(fd);
	EQUAL(shared.page->running, 0);
	EQUAL(other.page->running, 1);
	CHECK(slot_valid(shared, 0));
}
