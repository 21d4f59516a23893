// SPDX-License-Identifier: MIT
/*
 * Preloaded into the tool: kills it once it has written $PAGES pages to the code of $LOW to $HIGH.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096

static long number(const char *name)
{
	const char *text = getenv(name);

	return text ? strtol(text, NULL, 0) : 0;
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
	static long pages;
	ssize_t written;

	if (offset < number("LOW") || offset >= number("HIGH"))
		return syscall(SYS_pwrite64, fd, bytes, size, offset);
	written = syscall(SYS_pwrite64, fd, bytes, size < PAGE ? size : PAGE, offset);
	if (++pages == number("PAGES"))
		raise(SIGKILL);
	return written;
}
