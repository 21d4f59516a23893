// SPDX-License-Identifier: MIT
/* Parses a jitdump. After a bad record it looks for the next that loads code, and goes on there. */
#include "tools/jit/source.h"

#define RECORD_MAX (256 << 20)
#define PADDING_MAX 256
#define EARLIER_MAX (1ULL << 34) /* ns: 17 seconds */
#define LATER_MAX (1ULL << 52)	 /* 52 days */

enum verdict {
	GOOD,
	BAD,
	UNFINISHED
};

/* The length of the text at @at in a record of @size bytes, of which @have are here. */
static enum verdict measure_text(const uint8_t *record, size_t at, size_t size, size_t have,
				 size_t *length)
{
	size_t room = MIN(size, at + LABEL_MAX), here = MIN(room, have);

	if (size <= at)
		return BAD;
	if (have <= at)
		return UNFINISHED;
	*length = strnlen((const char *)record + at, here - at);
	if (*length < here - at)
		return GOOD;
	return here < room ? UNFINISHED : BAD;
}

/* Judges by the record's beginning, so that a wild size is neither waited for nor believed. */
static enum verdict judge_load(const struct code_source *source, const uint8_t *bytes, size_t size,
			       size_t have)
{
	enum verdict verdict;
	struct dump_load load;
	size_t length, rest;

	verdict = measure_text(bytes, sizeof(load), size, have, &length);
	if (verdict != GOOD)
		return verdict;
	memcpy(&load, bytes, sizeof(load));
	rest = size - sizeof(load) - length - 1;
	if (load.size > UINT64_MAX - load.start ||
	    (rest > PADDING_MAX && rest - PADDING_MAX > load.size))
		return BAD;
	if (source->astray &&
	    (!length || !load.size || !load.start || load.pid != source->header.pid))
		return BAD;
	return GOOD;
}

/* Stray bytes may pass for a kind and a size, but hardly for a time as well. */
static bool follows_in_time(const struct code_source *source, const struct dump_record *record)
{
	return !source->previous_time || source->header.flags & DUMP_FLAG_LOG ||
	       record->time - (source->previous_time - EARLIER_MAX) < LATER_MAX;
}

static enum verdict judge(const struct code_source *source, const uint8_t *bytes, size_t have,
			  struct dump_record *record)
{
	enum verdict verdict = GOOD;

	if (have < sizeof(*record))
		return UNFINISHED;
	memcpy(record, bytes, sizeof(*record));
	if ((record->kind > DUMP_UNWINDING && record->kind < DUMP_REMOVE) ||
	    record->kind >= DUMP_KINDS || record->size < sizeof(*record) ||
	    record->size > RECORD_MAX ||
	    (source->astray ? record->kind != DUMP_LOAD : !follows_in_time(source, record)))
		return BAD;
	if (record->kind == DUMP_LOAD || record->kind >= DUMP_REMOVE)
		verdict = judge_load(source, bytes, record->size, have);
	else if (record->kind == DUMP_MOVE && record->size - sizeof(struct dump_move) > PADDING_MAX)
		verdict = BAD;
	return verdict == GOOD && have < record->size ? UNFINISHED : verdict;
}

static void take_lines(struct code_source *source, const uint8_t *bytes, size_t size)
{
	struct dump_lines lines;
	size_t length;

	if (measure_text(bytes, sizeof(lines), size, size, &length) != GOOD)
		return;
	memcpy(&lines, bytes, sizeof(lines));
	g_free(source->lines.file);
	source->lines = (struct jit_code){ .start = lines.start,
					   .line = lines.line,
					   .file = g_strdup((const char *)bytes + sizeof(lines)) };
}

static bool take_load(struct code_source *source, const uint8_t *bytes, struct code_change *change)
{
	const char *text = (const char *)bytes + sizeof(struct dump_load);
	struct dump_load load;

	memcpy(&load, bytes, sizeof(load));
	change->code = (struct jit_code){ .start = load.start, .size = load.size };
	if (change->kind == DUMP_SOURCE) {
		change->code.file = g_strdup(text);
		change->code.line = load.index;
	} else if (change->kind == DUMP_LOAD) {
		if (!load.size || !*text)
			return false;
		change->code.label = g_strdup(text);
		if (source->lines.start == load.start) {
			change->code.file = g_steal_pointer(&source->lines.file);
			change->code.line = source->lines.line;
		}
	}
	return true;
}

static void take(struct code_source *source, const struct dump_record *record, const uint8_t *bytes,
		 uint64_t now_ns)
{
	struct code_change change = { .kind = record->kind, .time_ns = record->time };
	bool is_log = source->header.flags & DUMP_FLAG_LOG, wanted = false;
	struct dump_move move;

	/*
	 * Times from some other clock are no use: the record counts from now on, as a map's line
	 * does.
	 */
	if (source->header.flags & DUMP_FLAG_ARCH_TIME || record->time > now_ns)
		change.time_ns = 0;
	source->newest_ns = MAX(source->newest_ns, change.time_ns ?: now_ns);

	if (record->kind == DUMP_LOAD || (is_log && record->kind >= DUMP_REMOVE)) {
		wanted = take_load(source, bytes, &change);
	} else if (record->kind == DUMP_MOVE) {
		memcpy(&move, bytes, sizeof(move));
		change.from = move.from;
		change.code = (struct jit_code){ .start = move.start, .size = move.size };
		wanted = move.size && move.size <= UINT64_MAX - move.start;
	} else if (record->kind == DUMP_LINES) {
		take_lines(source, bytes, record->size);
	} else if (record->kind == DUMP_CLOSE) {
		source->closed = wanted = is_log;
	}
	if (wanted)
		code_source_queue(source, &change);
}

static bool take_header(struct code_source *source)
{
	if (source->input->len < sizeof(source->header))
		return false;
	memcpy(&source->header, source->input->data, sizeof(source->header));
	source->astray =
		source->header.magic != DUMP_MAGIC || source->header.size != sizeof(source->header);
	source->bad_entries += source->header.magic != DUMP_MAGIC;
	source->header.magic = DUMP_MAGIC;
	g_byte_array_remove_range(source->input, 0, sizeof(source->header));
	return true;
}

void dump_parse(struct code_source *source, uint64_t now_ns)
{
	size_t previous = 0, at = source->parsed;
	struct dump_record record;
	enum verdict verdict;

	if (!source->header.magic && !take_header(source))
		return;
	while ((verdict = judge(source, source->input->data + at, source->input->len - at,
				&record)) != UNFINISHED) {
		if (verdict == GOOD) {
			take(source, &record, source->input->data + at, now_ns);
			source->astray = false;
			source->previous_time = record.time;
			previous = at;
			at += record.size;
		} else {
			/* If the record before was cut short, a good one starts inside it. */
			source->bad_entries += !source->astray;
			source->astray = true;
			at = ++previous;
		}
	}
	if (previous)
		g_byte_array_remove_range(source->input, 0, previous);
	source->parsed = at - previous;
}
