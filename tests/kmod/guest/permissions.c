// SPDX-License-Identifier: MIT
/* What an ordinary user can and cannot do. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "tests/kmod/guest/set.h"

#define USER_LIMIT "/sys/module/percall/parameters/user_limit_kb"
#define IN_KERNEL HARDWARE(INSTRUCTIONS, .flags = PERCALL_EVENT_USER | PERCALL_EVENT_KERNEL)

static void open_is_denied(void)
{
	become_nobody();
	FAILS(open(PERCALL_DEVICE, O_RDONLY), EACCES);
}

static void open_is_allowed(void)
{
	become_nobody();
	CHECK(slot_value(OPEN(TICKS), 0));
}

CASE(the_device_is_for_root_and_its_group_by_default, 0)
{
	OK(module_unload());
	OK(module_load(""));
	EQUAL(finish_process(start_process(open_is_denied)), 0);
	OK(chown(PERCALL_DEVICE, 0, NOBODY)); /* as the udev rule does */
	EQUAL(finish_process(start_process(open_is_allowed)), 0);
	OK(module_unload());
	unlink(PERCALL_DEVICE); /* devtmpfs leaves a node that was changed */
	OK(module_load("all_users=1"));
}

CASE(a_user_counts_user_mode_only, PMU)
{
	int opened_by_root = device_open();

	CHECK(device_info().flags & PERCALL_INFO_KERNEL);
	become_nobody();
	CHECK(!(device_info().flags & PERCALL_INFO_KERNEL));
	FAILS(CONFIGURE(opened_by_root, IN_KERNEL), EACCES);
	check_counts(OPEN(INSTRUCTIONS), 0, 10, 1000);
}

/* The bits of a raw x86 event that select kernel mode, and arm64's that un-filter it. */
CASE(a_raw_event_cannot_bring_kernel_mode_back, PMU | EXACT)
{
	uint64_t mode_bits = RAW_INSTRUCTIONS == 0x08 ? 0xf8000000 : 0x30000, before;
	struct set set;

	become_nobody();
	set = OPEN(ENCODING(.type = PERCALL_TYPE_RAW, .flags = PERCALL_EVENT_USER,
			    .config = RAW_INSTRUCTIONS | mode_bits));
	before = slot_value(set, 0);
	close(open("/proc/self/status", O_RDONLY));
	BETWEEN(slot_value(set, 0) - before, 1, 300);
}

CASE(only_the_cores_own_pmus_can_be_named, PMU)
{
	const uint32_t others[] = { PERF_TYPE_SOFTWARE, PERF_TYPE_TRACEPOINT, PERF_TYPE_BREAKPOINT,
				    UINT32_MAX };
	struct percall_encoding encoding = INSTRUCTIONS;
	int fd = device_open();

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		FAILS(CONFIGURE(fd, ENCODING(.type = others[i])), ENOENT);
		encoding.pmu = others[i];
		FAILS(CONFIGURE(fd, encoding), ENOENT);
	}
}

static void write_to_page(void)
{
	((volatile struct percall_page *)OPEN(TICKS).page)->sequence = 0;
}

CASE(nobody_can_write_the_page, 0)
{
	int fd = open(PERCALL_DEVICE, O_RDWR), memory = open("/proc/self/mem", O_RDWR), pipes[2];

	OK(CONFIGURE(fd, TICKS));
	OK(pipe(pipes));
	for (int private = 0; private < 2; private++) {
		int flags = private ? MAP_PRIVATE : MAP_SHARED;
		void *page = mmap(NULL, PAGE, PROT_READ, flags, fd, 0);

		CHECK(page != MAP_FAILED);
		FAILS(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, flags, fd, 0), EACCES);
		FAILS(mprotect(page, PAGE, PROT_READ | PROT_WRITE), EACCES);
		FAILS(mprotect(page, PAGE, PROT_READ | PROT_EXEC), EACCES);
		FAILS(pwrite(memory, "x", 1, (off_t)page), EIO);
		OK(write(pipes[1], "x", 1));
		FAILS(read(pipes[0], page, 1), EFAULT);
	}
	FAILS(write(fd, "x", 1), EINVAL);
	EQUAL(finish_process(start_process(write_to_page)), -SIGSEGV);
}

CASE(a_thread_has_a_limited_number_of_sets, 0)
{
	struct set last;

	for (int i = 0; i < PERCALL_MAX_THREAD_SETS; i++)
		last = OPEN(TICKS);
	FAILS(CONFIGURE(device_open(), TICKS), EDQUOT);
	set_close(last);
	OPEN(TICKS);
}

/* The sets stay pinned by their descriptors after their threads have gone. */
static void *pin_a_set(void *arg)
{
	int *fd = arg;

	*fd = device_open();
	if (CONFIGURE(*fd, TICKS)) {
		EQUAL(errno, EDQUOT);
		close(*fd);
		*fd = -1;
	}
	return NULL;
}

static int pin_all_sets(int most)
{
	int *fds = calloc(most, sizeof(*fds)), count;

	for (count = 0; count < most; count++) {
		pthread_join(start_thread(pin_a_set, &fds[count]), NULL);
		if (fds[count] < 0)
			break;
	}
	for (int i = 0; i < count; i++)
		close(fds[i]);
	free(fds);
	return count;
}

static void meet_the_limit_twice(void)
{
	become_nobody();
	for (int i = 0; i < 2; i++)
		BETWEEN(pin_all_sets(500), 1024 / 16, 1024 / 4); /* each takes 4 to 16 kB */
}

CASE(a_user_can_pin_only_so_much_memory, 0)
{
	long limit = read_number(USER_LIMIT);

	OK(write_number(USER_LIMIT, 1024));
	EQUAL(finish_process(start_process(meet_the_limit_twice)), 0);
	EQUAL(pin_all_sets(300), 300);
	OK(write_number(USER_LIMIT, limit));
}

/* One guest is enough for this. */
CASE(all_users_together_can_pin_only_a_share_of_memory, FAST | NO_PMU)
{
	long pages = sysconf(_SC_PHYS_PAGES);

	OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ pages, pages }));
	become_nobody();
	BETWEEN(pin_all_sets(pages / 4), pages / 8 / 4, pages / 8);
}
