/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUNTIME_DETECT_H
#define TOOLS_RUNTIME_DETECT_H

#include <sys/types.h>

enum runtime_kind {
	RUNTIME_NONE,
	RUNTIME_JVM,
	RUNTIME_MONO
};

/* The runtime that the file at @path holds or launches. */
enum runtime_kind runtime_of_file(const char *path);

/* The runtime among a process's mapped files. A JDK launcher counts before it loads its VM. */
enum runtime_kind runtime_detect(pid_t pid);

#endif
