/* SPDX-License-Identifier: MIT */
/*
 * A profiled program sees its own environment and nothing of ours. The two variables that bring
 * percall into it are taken out before main(), and put back only for the programs that it starts.
 */
#ifndef LIB_PRELOAD_ENVIRONMENT_H
#define LIB_PRELOAD_ENVIRONMENT_H

#include <stddef.h>

/* What to pass on to one program. */
struct follow {
	char *const *envp;
	int how; /* enum percall_follow */
	char libraries[1024];
	size_t room; /* in bytes, for follow_environment() */
};

/* Asks the tool about the program open as @fd, or -1 if it is not known. Async-signal-safe. */
void follow_ask(struct follow *follow, int fd, const char *name, char *const envp[]);

/* The environment to start it with, built in @room. */
char *const *follow_environment(const struct follow *follow, void *room);

#endif
