// SPDX-License-Identifier: MIT
/*
 * mlockall(MCL_CURRENT) would lock percall's memory too, and fails if the two together are over
 * RLIMIT_MEMLOCK. This keeps that limit for the program's own.
 */
#include "lib/counter/sys.h"
#include "lib/record/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* The rest of a longer line of the memory map is skipped. */
#define LINE_BYTES 512

enum job {
	MEASURE,
	LOCK,
	LOCK_ON_FAULT,
	UNLOCK_PERCALLS
};

static bool is_percalls(uintptr_t start, const char *line)
{
	return percall_record_holds(start) || strstr(line, "/libpercall") ||
	       strstr(line, "/memfd:percall") || strstr(line, "[perf_event]");
}

/* Does @job to the mapping in @line. Returns its size if it is the program's. */
static size_t visit(const char *line, enum job job)
{
	char *rest;
	uintptr_t start = strtoul(line, &rest, 16);
	size_t bytes = strtoul(rest + 1, NULL, 16) - start;

	if (is_percalls(start, line)) {
		if (job == UNLOCK_PERCALLS)
			percall_syscall(SYS_munlock, start, bytes);
		return 0;
	}
	/* Like mlockall(), this passes over what cannot be locked. */
	if (job == LOCK)
		percall_syscall(SYS_mlock, start, bytes);
	else if (job == LOCK_ON_FAULT)
		percall_syscall(SYS_mlock2, start, bytes, MLOCK_ONFAULT);
	return bytes;
}

/* Returns the size of the program's mappings, or SIZE_MAX. stdio would change them, with malloc. */
static size_t each_mapping(enum job job)
{
	long fd = percall_syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC),
	     count;
	char text[LINE_BYTES], line[LINE_BYTES];
	size_t length = 0, bytes = 0;

	if (fd < 0)
		return SIZE_MAX;
	while ((count = percall_syscall(SYS_read, fd, text, sizeof(text))) > 0) {
		for (long i = 0; i < count; i++) {
			if (text[i] != '\n') {
				line[length] = text[i];
				length += length < sizeof(line) - 1;
				continue;
			}
			line[length] = 0;
			bytes += visit(line, job);
			length = 0;
		}
	}
	percall_syscall(SYS_close, fd);
	return count ? SIZE_MAX : bytes;
}

static bool lock_one_by_one(int flags)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || each_mapping(MEASURE) > limit.rlim_cur ||
	    (flags & MCL_FUTURE && percall_syscall(SYS_mlockall, flags & ~MCL_CURRENT)))
		return false;
	each_mapping(flags & MCL_ONFAULT ? LOCK_ON_FAULT : LOCK);
	return true;
}

int percall_record_mlockall(int flags)
{
	int err = percall_syscall(SYS_mlockall, flags);

	if (!(flags & MCL_CURRENT))
		return err;
	if (!err)
		each_mapping(UNLOCK_PERCALLS);
	return err == -ENOMEM && lock_one_by_one(flags) ? 0 : err;
}
