// SPDX-License-Identifier: MIT
/* Each bad argument has its errno, as percall(4) lists them. */
#include <fcntl.h>
#include <signal.h>

#include "tests/kmod/guest/set.h"

#define USER PERCALL_EVENT_USER
#define JOIN PERCALL_EVENT_JOIN
#define CONFIG(...) (&(struct percall_config){ .abi = PERCALL_ABI, __VA_ARGS__ })

CASE(bad_requests_get_their_errno, 0)
{
	struct percall_encoding many[PERCALL_MAX_SLOTS + 1];
	struct percall_values values;
	int fd = device_open();

	for (size_t i = 0; i < ARRAY_SIZE(many); i++)
		many[i] = TICKS;
	FAILS(ioctl(fd, _IO(PERCALL_IOC_MAGIC, 99)), ENOTTY);
	FAILS(ioctl(fd, PERCALL_IOC_INFO, NULL), EFAULT);
	FAILS(ioctl(fd, PERCALL_IOC_CONFIGURE, NULL), EFAULT);
	FAILS(ioctl(fd, PERCALL_IOC_CONFIGURE, CONFIG(.count = 1)), EFAULT);
	FAILS(ioctl(fd, PERCALL_IOC_CONFIGURE, CONFIG(.reserved = 1)), EINVAL);
	FAILS(ioctl(fd, PERCALL_IOC_CONFIGURE, CONFIG(.watch = 1 << PERCALL_SW_COUNT)), EINVAL);
	FAILS(ioctl(fd, PERCALL_IOC_CONFIGURE, CONFIG(.count = PERCALL_MAX_ENCODINGS + 1)), E2BIG);
	FAILS(configure(fd, many, PERCALL_MAX_SLOTS + 1, 0), E2BIG);
	FAILS(configure(fd, many, 1, 2), ERANGE);

	FAILS(ioctl(fd, PERCALL_IOC_START, 0), ENXIO);
	FAILS(ioctl(fd, PERCALL_IOC_READ, &values), ENXIO);
	FAILS(page_map(fd), ENXIO);

	OK(configure(fd, many, 2, 0));
	FAILS(ioctl(fd, PERCALL_IOC_START, 4), ERANGE);
	FAILS(ioctl(fd, PERCALL_IOC_STOP, 4), ERANGE);
	FAILS(ioctl(fd, PERCALL_IOC_RESET, 4), ERANGE);
	FAILS(ioctl(fd, PERCALL_IOC_READ, NULL), EFAULT);
	FAILS(mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, 0), EINVAL);
	FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, PAGE), EINVAL);
	FAILS(lseek(fd, 0, SEEK_SET), ESPIPE);
}

CASE(another_abi_version_is_told_so, 0)
{
	struct percall_config config[2] = { { .abi = PERCALL_ABI + 1 } };
	int fd = device_open();

	EQUAL(device_info().abi, PERCALL_ABI);
	FAILS(ioctl(fd, PERCALL_IOC_CONFIGURE, config), EPROTO);
	FAILS(ioctl(fd, _IOW(PERCALL_IOC_MAGIC, 1, config), config), EPROTO);
}

CASE(bad_events_get_their_errno, 0)
{
	int fd = device_open();

	FAILS(CONFIGURE(fd, ENCODING(.type = 77)), ENOENT);
	FAILS(CONFIGURE(fd, ENCODING(.type = PERCALL_TYPE_TICKS, .config = 1)), ENOENT);
	FAILS(CONFIGURE(fd, SOFTWARE(COUNT)), ENOENT);
	FAILS(CONFIGURE(fd, ENCODING(.type = PERCALL_TYPE_TICKS, .flags = USER)), EINVAL);
	FAILS(CONFIGURE(fd, ENCODING(.type = PERCALL_TYPE_TICKS, .period = MS)), EOPNOTSUPP);
	FAILS(CONFIGURE(fd, HARDWARE(INSTRUCTIONS, .flags = 0)), EINVAL);
	FAILS(CONFIGURE(fd, HARDWARE(INSTRUCTIONS, .flags = USER | 1 << 9)), EINVAL);
	FAILS(CONFIGURE(fd, ENCODING(.flags = USER, .config = 1ULL << 32)), EINVAL);
	FAILS(CONFIGURE(fd, HARDWARE(INSTRUCTIONS, .flags = USER | JOIN, .pmu = 4)), EINVAL);
	FAILS(CONFIGURE(fd, TICKS, HARDWARE(INSTRUCTIONS, .flags = USER | JOIN, .pmu = 4)), EINVAL);
	FAILS(CONFIGURE(fd, ALARM(0, SIGUSR1)), EINVAL);
	FAILS(CONFIGURE(fd, ALARM(PERCALL_MIN_PERIOD - 1, SIGUSR1)), ERANGE);
	FAILS(CONFIGURE(fd, ALARM(UINT64_MAX, SIGUSR1)), ERANGE);
	FAILS(CONFIGURE(fd, ALARM(MS, 0)), ERANGE);
	FAILS(CONFIGURE(fd, ALARM(MS, 65)), ERANGE);
}

CASE(events_that_the_pmu_lacks_get_their_errno, PMU)
{
	int fd = device_open();

	FAILS(CONFIGURE(fd, HARDWARE(REF_CPU_CYCLES, .flags = USER)), ENOENT);
	FAILS(CONFIGURE(fd, HARDWARE(MAX, .flags = USER)), ENOENT);
	FAILS(CONFIGURE(fd, ENCODING(.type = PERCALL_TYPE_HW_CACHE, .flags = USER, .config = 99)),
	      ENOENT);
	FAILS(configure_instructions(fd, GENERAL_COUNTERS + 1, 0), ENOSPC);
}

CASE(hardware_is_refused_where_user_mode_may_not_read_it, PMU)
{
	const char *control = "/proc/sys/kernel/perf_user_access";

	if (access(control, F_OK))
		control = "/sys/bus/event_source/devices/cpu/rdpmc";
	OK(write_number(control, 0));
	FAILS(CONFIGURE(device_open(), INSTRUCTIONS), ENOEXEC);
	OK(write_number(control, 1));
	check_counts(OPEN(INSTRUCTIONS), 0, 10, 1000);
}
