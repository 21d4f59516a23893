/* SPDX-License-Identifier: MIT */
/* The processes that the user may watch. */
#ifndef TOOLS_TOP_PROCESSES_H
#define TOOLS_TOP_PROCESSES_H

#include "tools/util/proc.h"

struct candidate {
	pid_t pid;
	char *command;
	const char *way; /* "probes" if it carries libpercall, "Java", "Mono" or "" */
	bool has_probes;
	struct proc_stat stat;
	double cpu_percent; /* since the list before, or else over its life */
	int64_t seen_us;
};

/* Those with probes first, then the busiest. @before is the last list, or NULL. */
GPtrArray *processes_list(const GPtrArray *before);

#endif
