// SPDX-License-Identifier: MIT
/* Follows a growing file of names, and replays its changes in time. */
#include "tools/jit/source.h"

#include <sys/stat.h>
#include <unistd.h>

#include "tools/jit/growth.h"

#define READ_SIZE (256 << 10)
#define LOOK_AHEAD 256

/* Ranges that overlap are equal, so a look-up finds one of those in the way. */
static int by_range(const void *a, const void *b, void *unused)
{
	const struct jit_code *left = a, *right = b;

	(void)unused;
	if (left->start < right->start)
		return right->start - left->start < left->size ? 0 : -1;
	return left->start - right->start < right->size ? 0 : 1;
}

static void code_free(void *data)
{
	struct jit_code *code = data;

	g_free(code->label);
	g_free(code->file);
	g_free(code);
}

static void change_free(void *data)
{
	struct code_change *change = data;

	g_free(change->code.label);
	g_free(change->code.file);
	g_free(change);
}

struct code_source *code_source_new(int fd, bool is_map)
{
	struct code_source *source = g_new0(struct code_source, 1);
	struct stat status;

	source->fd = fd;
	source->is_map = is_map;
	source->inode = fstat(fd, &status) ? 0 : status.st_ino;
	source->input = g_byte_array_new();
	source->codes = g_tree_new_full(by_range, NULL, NULL, code_free);
	return source;
}

void code_source_free(struct code_source *source)
{
	g_clear_pointer(&source->growth, growth_free);
	if (source->fd >= 0)
		close(source->fd);
	g_byte_array_unref(source->input);
	g_queue_clear_full(&source->changes, change_free);
	g_tree_unref(source->codes);
	g_free(source->lines.file);
	g_free(source);
}

struct jit_code *code_source_find(const struct code_source *source, uint64_t start, uint64_t size)
{
	const struct jit_code key = { .start = start, .size = size };

	return g_tree_lookup(source->codes, &key);
}

static void place(struct code_source *source, struct jit_code *code)
{
	while (g_tree_remove(source->codes, code))
		;
	g_tree_insert(source->codes, code, code);
}

static void apply(struct code_source *source, struct code_change *change)
{
	uint64_t at = change->kind == DUMP_MOVE ? change->from : change->code.start;
	struct jit_code *code = code_source_find(source, at, 1);

	if (change->kind == DUMP_LOAD) {
		place(source, g_memdup2(&change->code, sizeof(change->code)));
		change->code = (struct jit_code){};
	} else if (change->kind == DUMP_CLOSE) {
		g_tree_remove_all(source->codes);
	} else if (!code || code->start != at) {
		return;
	} else if (change->kind == DUMP_MOVE) {
		g_tree_steal(source->codes, code);
		code->start = change->code.start;
		code->size = change->code.size;
		place(source, code);
	} else if (change->kind == DUMP_SOURCE) {
		g_free(code->file);
		code->file = g_steal_pointer(&change->code.file);
		code->line = change->code.line;
		code->function = 0;
	} else {
		g_tree_remove(source->codes, code);
	}
}

void code_source_queue(struct code_source *source, const struct code_change *change)
{
	g_queue_push_tail(&source->changes, g_memdup2(change, sizeof(*change)));
}

void code_source_advance(struct code_source *source, uint64_t time_ns)
{
	struct code_change *change;

	while ((change = g_queue_peek_head(&source->changes)) && change->time_ns <= time_ns) {
		apply(source, change);
		change_free(g_queue_pop_head(&source->changes));
	}
}

struct jit_code *code_source_find_coming(const struct code_source *source, uint64_t address)
{
	GList *link = source->is_map ? source->changes.head : NULL;

	for (int i = 0; link && i < LOOK_AHEAD; i++, link = link->next) {
		struct code_change *change = link->data;

		if (address - change->code.start < change->code.size)
			return &change->code;
	}
	return NULL;
}

static void read_up_to(struct code_source *source, uint64_t end)
{
	GByteArray *input = source->input;

	while (source->offset < end) {
		size_t had = input->len, wanted = MIN(end - source->offset, READ_SIZE);
		ssize_t got;

		g_byte_array_set_size(input, had + wanted);
		got = pread(source->fd, input->data + had, wanted, source->offset);
		g_byte_array_set_size(input, had + MAX(got, 0));
		if (got <= 0)
			break;
		source->offset += got;
		if (source->is_map)
			perf_map_parse(source, false);
		else
			dump_parse(source, (g_get_monotonic_time() + 1) * 1000);
	}
}

static void read_map(struct code_source *source, bool last)
{
	struct growth_mark mark;

	if (!source->growth)
		source->growth = growth_watch(source->fd);
	growth_look(source->growth);
	while (growth_next(source->growth, &mark)) {
		if (mark.size < source->offset) {
			source->offset = 0;
			g_byte_array_set_size(source->input, 0);
		}
		source->newest_ns = mark.time_ns;
		read_up_to(source, mark.size);
	}
	if (last)
		perf_map_parse(source, true);
}

void code_source_read(struct code_source *source, bool last)
{
	struct dump_header header;
	struct stat status;

	if (source->is_map) {
		read_map(source, last);
	} else if (!source->closed && !fstat(source->fd, &status) &&
		   pread(source->fd, &header, sizeof(header), 0) == sizeof(header)) {
		/* A log is made at its full size, and counts what it has filled. */
		read_up_to(source,
			   header.flags & DUMP_FLAG_LOG ? header.committed : status.st_size);
	}
}
