// SPDX-License-Identifier: MIT
/* The small text files of /sys and /proc. */
#include "lib/counter/sys.h"
#include "lib/set/machine.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

int percall_read_text(const char *path, char *text, size_t size)
{
	int fd = percall_syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	long length;

	if (fd < 0)
		return fd;
	length = percall_syscall(SYS_read, fd, text, size - 1);
	percall_syscall(SYS_close, fd);
	if (length < 0)
		return length;
	text[length] = '\0';
	if (length && text[length - 1] == '\n')
		text[length - 1] = '\0';
	return 0;
}

static bool parse_cpu(const char **text, unsigned long *cpu)
{
	char *end;

	*text += strspn(*text, " ");
	if (**text < '0' || **text > '9')
		return false;
	*cpu = strtoul(*text, &end, 10);
	*text = end + strspn(end, " ");
	return *cpu < CPU_SETSIZE;
}

bool percall_parse_cpus(const char *text, cpu_set_t *cpus)
{
	CPU_ZERO(cpus);
	do {
		unsigned long first, last;

		if (!parse_cpu(&text, &first))
			return false;
		last = first;
		if (*text == '-') {
			text++;
			if (!parse_cpu(&text, &last) || last < first)
				return false;
		}
		for (; first <= last; first++)
			CPU_SET(first, cpus);
	} while (*text++ == ',');
	return !text[-1];
}
