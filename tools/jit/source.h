/* SPDX-License-Identifier: MIT */
/* One file of names, and what it has said so far. */
#ifndef TOOLS_JIT_SOURCE_H
#define TOOLS_JIT_SOURCE_H

#include <glib.h>

#include "lib/jit/dump.h"
#include "tools/jit/jit.h"

/* The longest label, file name or line of a map. */
#define LABEL_MAX 65536

/* What a record or a line does to the code, and from when. @from is for DUMP_MOVE. */
struct code_change {
	enum dump_kind kind;
	uint64_t time_ns, from;
	struct jit_code code;
};

/**
 * struct code_source - see above
 * @input:	bytes that were read, of which the first @parsed are only kept for looking back
 * @changes:	of struct code_change, parsed but not yet due
 * @codes:	of struct jit_code, by address, with no overlaps
 * @header:	a dump's; its magic is 0 until it is read
 * @lines:	the source position for a dump's next DUMP_LOAD
 * @newest_ns:	the time of the latest record, or of the lines being read
 * @previous_time: as the latest record gave it, by whatever clock
 * @astray:	a bad record or an overlong line is being skipped
 * @closed:	no more is to come
 */
struct code_source {
	bool is_map;
	int fd;
	struct growth *growth;
	ino_t inode;
	uint64_t offset;
	GByteArray *input;
	size_t parsed;
	GQueue changes;
	GTree *codes;
	struct dump_header header;
	struct jit_code lines;
	uint64_t newest_ns, previous_time;
	unsigned int bad_entries;
	bool astray, closed;
};

/* Takes over @fd, unless it is -1. */
struct code_source *code_source_new(int fd, bool is_map);
void code_source_free(struct code_source *source);

/* Parses what the file has gained. */
void code_source_read(struct code_source *source, bool last);

/* Queues a copy of @change, and takes over its strings. */
void code_source_queue(struct code_source *source, const struct code_change *change);
void code_source_advance(struct code_source *source, uint64_t time_ns);
struct jit_code *code_source_find(const struct code_source *source, uint64_t start, uint64_t size);

/* The same among a map's lines that are not due yet, since their times are only guesses. */
struct jit_code *code_source_find_coming(const struct code_source *source, uint64_t address);

/* Each consumes what it can of @source->input, and queues the changes. */
void dump_parse(struct code_source *source, uint64_t now_ns);
void perf_map_parse(struct code_source *source, bool last);

#endif
