// SPDX-License-Identifier: MIT
/* Prints all that a process inherits. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv, char **envp)
{
	struct sigaction action;
	struct rlimit limit;
	sigset_t mask;

	for (int i = 0; i < argc; i++)
		printf("argument %s\n", argv[i]);
	for (char **entry = envp; *entry; entry++)
		printf("variable %s%s\n", *entry,
		       entry[1] && entry[1] != strchr(*entry, 0) + 1 ? ", then a gap" : "");
	for (int fd = 0; fd < 4096; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			printf("descriptor %d %d\n", fd, fcntl(fd, F_GETFD));

	/* The recorder takes one real-time signal for its samples. */
	sigprocmask(SIG_SETMASK, NULL, &mask);
	for (int number = 1; number < 32; number++)
		if (!sigaction(number, NULL, &action))
			printf("signal %d default %d ignored %d blocked %d\n", number,
			       action.sa_handler == SIG_DFL, action.sa_handler == SIG_IGN,
			       sigismember(&mask, number));
	for (int resource = 0; !getrlimit(resource, &limit); resource++)
		printf("limit %d %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
	printf("umask %o group %d session %d\n", umask(0), getpgrp(), getsid(0));
	return 0;
}
