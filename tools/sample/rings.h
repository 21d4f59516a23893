/* SPDX-License-Identifier: MIT */
/*
 * Empties perf's ring buffers, one for each CPU, and puts their records in order. A ring holds only
 * milliseconds of stack copies, so a thread keeps it clear while the tool is busy with other
 * things.
 */
#ifndef TOOLS_SAMPLE_RINGS_H
#define TOOLS_SAMPLE_RINGS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RINGS_SAMPLE_TYPE                                                                   \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | \
	 PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/*
 * Then come the kernel's addresses, the ABI, the registers, the room for the stack, and the stack.
 */
struct sample_record {
	struct perf_event_header header;
	uint64_t id;
	uint32_t pid, tid;
	uint64_t time, period, depth;
	uint64_t words[];
};

struct rings;

struct rings *rings_new(void);
void rings_free(struct rings *rings);

/* Maps the ring of the event @fd, with @size bytes of data. Returns 0 or -errno. */
int rings_add(struct rings *rings, int fd, size_t size);

/* Starts the thread. No ring may be added afterwards. */
void rings_start(struct rings *rings);

/* Calls @take for each record so far. In a sample, @size ends with what was copied of the stack. */
void rings_drain(struct rings *rings,
		 void (*take)(void *data, const struct perf_event_header *record, size_t size),
		 void *data);

#endif
