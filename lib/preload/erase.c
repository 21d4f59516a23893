// SPDX-License-Identifier: MIT
/*
 * /proc/PID/environ shows the strings that the process started with. Programs copy it into crash
 * reports and start children from it, so ours must go. They are the last two.
 */
#include "lib/preload/erase.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, as proc_pid_stat(5) numbers them. */
enum {
	STAT_STATE = 3,
	STAT_THREADS = 20,
	STAT_START_CODE = 26,
	STAT_END_CODE,
	STAT_START_STACK,
	STAT_START_DATA = 45,
	STAT_END_DATA,
	STAT_START_BRK,
	STAT_ARG_START,
	STAT_ARG_END,
	STAT_ENV_START,
	STAT_ENV_END,
	NR_STAT_FIELDS
};

/* Those that cannot be read stay as they are. */
static void read_stat(uint64_t fields[NR_STAT_FIELDS])
{
	int fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/stat", O_RDONLY | O_CLOEXEC);
	char text[1280] = "";
	const char *at;

	if (fd < 0)
		return;
	syscall(SYS_read, fd, text, sizeof(text) - 1);
	syscall(SYS_close, fd);
	at = strrchr(text, ')');
	for (int i = STAT_STATE; i < NR_STAT_FIELDS && at && (at = strchr(at + 1, ' ')); i++)
		fields[i] = strtoull(at, NULL, 10);
}

/*
 * Without privileges, the end can only be set along with the rest of the layout. That includes the
 * heap's end, which another thread could be moving.
 */
static void shorten(const char *old_end, const char *new_end)
{
	uint64_t fields[NR_STAT_FIELDS] = {};
	struct prctl_mm_map map;

	read_stat(fields);
	if (fields[STAT_THREADS] != 1 || fields[STAT_ENV_END] != (uintptr_t)old_end)
		return;
	map = (struct prctl_mm_map){ .start_code = fields[STAT_START_CODE],
				     .end_code = fields[STAT_END_CODE],
				     .start_data = fields[STAT_START_DATA],
				     .end_data = fields[STAT_END_DATA],
				     .start_brk = fields[STAT_START_BRK],
				     .brk = syscall(SYS_brk, 0L),
				     .start_stack = fields[STAT_START_STACK],
				     .arg_start = fields[STAT_ARG_START],
				     .arg_end = fields[STAT_ARG_END],
				     .env_start = fields[STAT_ENV_START],
				     .env_end = (uintptr_t)new_end,
				     .exe_fd = -1 };
	syscall(SYS_prctl, PR_SET_MM, PR_SET_MM_MAP, &map, sizeof(map), 0L);
}

/* Returns where @string ended. */
static char *blank(char *string)
{
	size_t size = strlen(string) + 1;

	return (char *)memset(string, 0, size) + size;
}

/* Where the kernel does not move the end, empty strings are left in their place. */
void erase_variables(char *link, char *preload)
{
	char *link_end = blank(link), *end = preload ? blank(preload) : link_end;
	int saved_errno = errno;

	if (!preload || preload == link_end)
		shorten(end, link);
	errno = saved_errno;
}
