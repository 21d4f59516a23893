// SPDX-License-Identifier: MIT
/* server HOW: does one of the things that servers do to themselves, then works in a child. */
#include "work.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILES 8
#define NOBODY 65534

WORK(set_up)
WORK(serve)

static void must(int failed, const char *what)
{
	if (failed) {
		perror(what);
		exit(1);
	}
}

/* The files take over whatever numbers percall might have thought were its own. */
static void reuse_descriptors(int in_one_call)
{
	if (in_one_call)
		must(close_range(3, ~0U, 0), "close_range");
	for (int fd = 3; fd < 1024; fd++)
		close(fd);
	for (int i = 0; i < FILES; i++)
		must(open("file", O_RDWR | O_CREAT, 0600) != 3 + i, "open");
}

static void check_descriptors(void)
{
	struct stat status;

	for (int fd = 3; fd < 3 + FILES; fd++)
		must(fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_size,
		     "descriptor");
	must(dup(0) != 3 + FILES, "next descriptor");
}

static void lose_title(char **argv)
{
	for (char **entry = environ; *entry; entry++)
		memset(*entry, 0, strlen(*entry));
	memset(argv[0], 'x', strlen(argv[0]));
}

int main(int argc, char **argv)
{
	const char *how = argc > 1 ? argv[1] : "";
	int closes = !strncmp(how, "close", 5), status;

	REPEAT(10, set_up);
	if (closes)
		reuse_descriptors(!strcmp(how, "close_range"));
	if (!strcmp(how, "title"))
		lose_title(argv);
	if (!strcmp(how, "chroot"))
		must(chroot("empty") || chdir("/"), "chroot");
	if (!strcmp(how, "setuid") || !strcmp(how, "chroot"))
		must(setgid(NOBODY) || setuid(NOBODY), "setuid");
	if (!strcmp(how, "namespaces"))
		must(unshare(CLONE_NEWPID | CLONE_NEWNS), "unshare");
	if (!strcmp(how, "network"))
		must(unshare(CLONE_NEWNET), "unshare");
	if (!strcmp(how, "daemon")) {
		must(daemon(1, 1), "daemon");
		while (getppid() != 1)
			usleep(1000);
		printf("%d\n", getpid());
		fflush(stdout);
		while (access("go", F_OK))
			usleep(10000);
	}

	if (!fork()) {
		REPEAT(200, serve);
		if (closes)
			check_descriptors();
		return 0;
	}
	must(wait(&status) < 0 || status, "worker");
	if (closes)
		check_descriptors();
	return 0;
}
