// SPDX-License-Identifier: MIT
/* Its fork execs the arguments with a request to percall under way. Files give the cues. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNPROBED __attribute__((no_instrument_function))

/* With one hook in the program, percall patches none of it. */
static void announce(void)
{
	dprintf(1, "ready\n");
}

static UNPROBED void *load(void *name)
{
	return dlopen(name, RTLD_NOW);
}

static UNPROBED void await(const char *file)
{
	while (access(file, F_OK))
		usleep(1000);
}

UNPROBED int main(int argc, char **argv)
{
	pthread_t thread;
	pid_t child;

	(void)argc;
	announce();
	await("fork");
	child = fork();
	if (child) {
		/* Requests are answered in turn, so after this one the child's has been. */
		await("end");
		load("libresolv.so.2");
		return kill(child, SIGKILL) || wait(NULL) < 0;
	}
	pthread_create(&thread, NULL, load, "libresolv.so.2");
	dprintf(1, "%d\n", getpid());
	await("exec");
	return syscall(SYS_execve, argv[1], argv + 1, NULL);
}
