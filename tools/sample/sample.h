/* SPDX-License-Identifier: MIT */
/* One sample, however it was taken. */
#ifndef TOOLS_SAMPLE_SAMPLE_H
#define TOOLS_SAMPLE_SAMPLE_H

#include <time.h>

#include "tools/unwind/unwind.h"

/* Event 0 is CPU time; this one is time off the CPU. Both are weighed in ns. */
#define SAMPLE_BLOCKED UINT32_MAX

enum sample_user {
	SAMPLE_NO_USER, /* a kernel thread */
	SAMPLE_NATIVE,
	SAMPLE_FOREIGN, /* 32-bit, so only the pc is of use */
};

/**
 * struct sample - see above
 * @weight:	how much of @event it stands for
 * @origin:	where several events cover a thread, which one took it; else 0
 * @kernel:	@kernel_depth addresses, innermost first
 */
struct sample {
	pid_t pid, tid;
	uint64_t time_ns;
	uint32_t event;
	uint64_t weight;
	pid_t origin;
	const uint64_t *kernel;
	size_t kernel_depth;
	enum sample_user user;
	struct thread_state state;
};

static inline uint64_t sample_clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

#endif
