/* SPDX-License-Identifier: MIT */
/* What kind of program a file holds, as far as that decides how it can be measured. */
#ifndef TOOLS_SESSION_PROGRAM_H
#define TOOLS_SESSION_PROGRAM_H

#include <stdbool.h>
#include <sys/socket.h>

struct program {
	bool unreadable;
	bool foreign;	    /* 32-bit, or for another machine */
	bool is_static;	    /* static-pie too */
	bool other_libc;    /* its loader is not glibc's: musl */
	bool privileged;    /* running it changes the user, group or capabilities */
	bool go;	    /* its stacks move, so its code must never be patched */
	bool v8;	    /* Node and the like, whose JavaScript only samples can see */
	bool has_libraries; /* besides libc and libm */
	bool opaque;	    /* it has none, and neither symbols nor unwind tables */
	bool sanitized;	    /* built with ASan, TSan or MSan */
	bool java;	    /* a JDK's launcher */
	bool has_percall;   /* static, with libpercall.a linked in */
	bool own_probes;    /* built with hooks or macros, or holds Mono, which has an agent */
	char runtime[64];   /* the soname of a sanitizer library that must be loaded first, or "" */
	int java_version;   /* of that JDK, or 0 */

	/* For a command, the option that makes its JVM save classes; or NULL. */
	const char *saves_classes;
};

/*
 * Examines the file open as @fd (O_PATH will do), or the interpreter of a script, which @runner is
 * about to execute.
 */
void program_examine(int fd, const struct ucred *runner, struct program *program);

/* Examines what the tool would exec for @argv; @final also looks past "#!/usr/bin/env". */
void program_examine_command(char *const argv[], struct program *first, struct program *final);

/* Examines what @pid is running. */
void program_examine_process(pid_t pid, struct program *program);

/* Why libpercall cannot be loaded into it, as in "is statically linked"; or NULL if it can. */
const char *program_obstacle(const struct program *program);

/* What works for a program with an obstacle, to follow a semicolon. */
const char *program_cure(const struct program *program);

bool program_can_be_sampled(const struct program *program);

#endif
