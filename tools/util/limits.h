/* SPDX-License-Identifier: MIT */
/* Resource limits are meant for the program, but the tool inherits them too. */
#ifndef TOOLS_UTIL_LIMITS_H
#define TOOLS_UTIL_LIMITS_H

#include <stdbool.h>
#include <stddef.h>

/* Raises the soft limits as far as the hard ones allow. Each fork() gets the originals back. */
void limits_raise(void);

/* Whether the hard limit on @resource is so low that the tool may run into it. */
bool limits_is_tight(int resource);

/* The limits that an error with the code @err may be due to, as "ulimit -f 0"; or NULL. */
char *limits_behind(int err);

/* Those that a death by @signal may be due to. */
char *limits_behind_signal(int signal);

/* The limits that leave the tool less than @bytes more memory, as above; or NULL. */
char *limits_denying(size_t bytes);

/* Whether it is time to save and stop measuring, before "ulimit -t" kills the tool. */
bool limits_cpu_is_running_out(void);

/* Has SIGXCPU sent shortly before that kill, which the kernel would give no warning of. */
void limits_warn_before_cpu_kill(void);

#endif
