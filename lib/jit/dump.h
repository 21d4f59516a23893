/* SPDX-License-Identifier: MIT */
/*
 * The jitdump format (tools/perf/Documentation/jitdump-specification.txt in Linux), and the dialect
 * of it in which libpercall logs code: in a memfd, without the code's bytes, with two more records.
 */
#ifndef LIB_JIT_DUMP_H
#define LIB_JIT_DUMP_H

#include <stdint.h>

#define DUMP_MAGIC 0x4a695444
#define DUMP_FLAG_ARCH_TIME 1	   /* times are not CLOCK_MONOTONIC's */
#define DUMP_FLAG_LOG (1ULL << 63) /* libpercall's dialect */
#define CODE_LOG_NAME "percall-code"

struct dump_header {
	uint32_t magic, version, size, machine;
	uint32_t committed; /* in a log, how many of its bytes are ready; else padding */
	uint32_t pid;
	uint64_t time, flags;
};

enum dump_kind {
	DUMP_LOAD,
	DUMP_MOVE,
	DUMP_LINES,
	DUMP_CLOSE, /* in a log: another has taken its place */
	DUMP_UNWINDING,
	DUMP_REMOVE = 62,
	DUMP_SOURCE,
	DUMP_KINDS
};

struct dump_record {
	uint32_t kind, size;
	uint64_t time;
};

/* Followed by the name, and the code. DUMP_REMOVE and DUMP_SOURCE have the same layout. */
struct dump_load {
	struct dump_record record;
	uint32_t pid, tid;
	uint64_t vma, start, size;
	uint64_t index; /* in DUMP_SOURCE, the line */
};

struct dump_move {
	struct dump_record record;
	uint32_t pid, tid;
	uint64_t vma, from, start, size, index;
};

/* Comes before the code's DUMP_LOAD. This is up to the file name of its first entry. */
struct dump_lines {
	struct dump_record record;
	uint64_t start, count;
	uint64_t address;
	uint32_t line, discriminator;
};

#endif
