/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_INJECT_REFUSAL_H
#define TOOLS_INJECT_REFUSAL_H

#include "tools/inject/inject.h"

/* What decides whether one process may trace another. */
struct standing {
	pid_t tracer;	 /* 0 if none */
	long yama;	 /* kernel.yama.ptrace_scope; 0 without Yama */
	bool capable;	 /* the tool has CAP_SYS_PTRACE */
	bool root;	 /* the tool's user */
	bool confined;	 /* the tool is under a seccomp filter */
	bool other_user; /* or group */
	bool undumpable;
};

/* The cause of a refusal and its cure. */
char *refusal_explain(const struct standing *standing, int err);

/* Sets *@error to why @pid refused with @err. Returns false. */
bool refusal_fail(pid_t pid, int err, GError **error);

#endif
