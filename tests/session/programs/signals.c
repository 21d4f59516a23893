// SPDX-License-Identifier: MIT
/* Logs each signal that it gets, until SIGTERM. "signals group" first signals its own group. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGQUIT };
	int number = 0;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < sizeof(caught) / sizeof(*caught); i++)
		sigaddset(&set, caught[i]);
	for (int offset = 3; offset <= 4; offset++)
		sigaddset(&set, SIGRTMIN + offset);
	sigprocmask(SIG_BLOCK, &set, NULL);
	setlinebuf(stdout);
	printf("%d\n", getpid());
	if (argc > 1 && !strcmp(argv[1], "group"))
		kill(0, SIGUSR1);
	while (number != SIGTERM && !sigwait(&set, &number))
		if (number >= SIGRTMIN)
			printf("RTMIN+%d\n", number - SIGRTMIN);
		else
			puts(sigabbrev_np(number));
	return 5;
}
