// SPDX-License-Identifier: MIT
#include "tools/inject/frames.h"
#include "tools/inject/stub.h"
#include "tools/util/memory.h"
#include "tools/util/proc.h"

#include <fcntl.h>
#include <unistd.h>

#define PAGE_BYTES 4096
#define CHUNK_BYTES (64 << 10)

/* Nothing tells where an alternate stack or a fiber's ends, if it was cut from a larger mapping. */
#define FOREIGN_STACK_BYTES (8 << 20)

/*
 * A handler that has switched to another fiber has left its frame where no thread's stack leads,
 * so all memory has to be searched. The threads wait meanwhile, for about a millisecond for each
 * 4 MiB. That much is spent on any process with a handler, and more on one that has fibers.
 */
#define ANY_SEARCH_BYTES (4 << 20)
#define FIBER_SEARCH_BYTES (32 << 20)
#define SEARCH_ADDRESSES (4ULL << 30)

/* In /proc/PID/pagemap: present or swapped out; and a file's or shared. */
#define PAGE_IN_USE (3ULL << 62)
#define PAGE_OF_FILE (1ULL << 61)

/* glibc has handlers of its own for signals 32 and 33. */
#define LIBC_SIGNALS (3ULL << 31)

struct range {
	uint64_t start, end;
};

/**
 * struct search
 * @regions:	are read from @maps when they are first needed
 * @pending:	the stack pointers of the frames that were found
 * @foreign:	a thread is on a stack that is not its own
 */
struct search {
	int memory;
	pid_t tid;
	frame_fn *visit;
	void *context;
	uint8_t *chunk;
	char *maps;
	GArray *regions, *pending;
	bool foreign;
};

static bool is_way_back(const struct way_back *frame)
{
	return frame->cs == USER_CS && !frame->gs && !frame->fs && !(frame->flags >> 22) &&
	       (frame->flags & USER_FLAGS) == USER_FLAGS;
}

static void read_regions(struct search *search)
{
	struct region region;

	if (search->maps)
		return;
	search->maps = proc_maps(search->tid);
	for (char *rest = search->maps; proc_next_region(&rest, &region);) {
		if (region.readable)
			g_array_append_val(search->regions, region);
	}
}

/* The part of a stack that is in use above @sp. The main thread's may have yet to grow that far. */
static struct range stack_above(struct search *search, const struct stopped_thread *thread,
				uint64_t sp)
{
	struct range stack = { sp, thread->control_block };
	const struct region *region, *last;

	if (stack.end - stack.start <= CHUNK_BYTES)
		return stack;
	/* That saves reading the map for most main threads. */
	stack.end = sp + memory_read_some(search->memory, sp, search->chunk, CHUNK_BYTES);
	if (stack.end > sp + sizeof(struct way_back) && stack.end < sp + CHUNK_BYTES)
		return stack;
	read_regions(search);
	region = (const struct region *)search->regions->data;
	last = region + search->regions->len;
	while (region < last && region->end <= sp)
		region++;
	if (region == last)
		return (struct range){};

	stack.start = MAX(sp, region->start);
	if (thread->control_block > stack.start && thread->control_block < region->end)
		return (struct range){ stack.start, thread->control_block };
	if (!strcmp(region->path, "[stack]"))
		return (struct range){ stack.start, region->end };
	search->foreign = true;
	while (region + 1 < last && region[1].start == region->end)
		region++;
	stack.end = MIN(region->end, sp + FOREIGN_STACK_BYTES);
	return stack;
}

/* Stacks that share a mapping have guard pages between them, which cannot be read. */
static bool search_range(struct search *search, struct range range)
{
	for (uint64_t start = range.start; start + sizeof(struct way_back) <= range.end;) {
		size_t wanted = MIN(range.end - start, CHUNK_BYTES), at;
		size_t size = memory_read_some(search->memory, start, search->chunk, wanted);

		for (at = 0; at + sizeof(struct way_back) <= size; at += sizeof(uint64_t)) {
			const struct way_back *frame = (const void *)(search->chunk + at);

			if (!is_way_back(frame))
				continue;
			g_array_append_val(search->pending, frame->sp);
			if (!search->visit(frame->pc, start + at + offsetof(struct way_back, pc),
					   search->context))
				return false;
		}
		start = size == wanted ? start + at : ((start + size) | (PAGE_BYTES - 1)) + 1;
	}
	return true;
}

static bool was_searched(const GArray *searched, uint64_t address)
{
	for (unsigned int i = 0; i < searched->len; i++) {
		const struct range *range = &g_array_index(searched, struct range, i);

		if (address >= range->start && address <= range->end)
			return true;
	}
	return false;
}

static bool search_thread(struct search *search, const struct stopped_thread *thread)
{
	g_autoptr(GArray) searched = g_array_new(false, false, sizeof(struct range));
	GArray *pending = g_array_set_size(search->pending, 0);

	g_array_append_val(pending, thread->sp);
	for (unsigned int i = 0; i < pending->len; i++) {
		/* A borrowed thread's last instruction has the pc on top of the stack. */
		uint64_t sp =
			(g_array_index(pending, uint64_t, i) - offsetof(struct way_back, pc)) & -8;
		struct range stack;

		if (was_searched(searched, sp))
			continue;
		stack = stack_above(search, thread, sp);
		if (!search_range(search, stack))
			return false;
		stack = (struct range){ sp, MAX(stack.end, sp) };
		g_array_append_val(searched, stack);
	}
	return true;
}

/* Adds to @runs the pages that the process has written to, at most *@budget bytes of them. */
static void find_written(int pagemap, const struct region *region, int64_t *budget, GArray *runs)
{
	uint64_t pages[1024];

	for (uint64_t at = region->start; at < region->end && *budget > 0;) {
		ssize_t size = pread(pagemap, pages,
				     MIN(sizeof(pages), (region->end - at) / PAGE_BYTES * 8),
				     at / PAGE_BYTES * 8);

		if (size <= 0)
			return;
		for (ssize_t i = 0; i < size / 8; i++, at += PAGE_BYTES) {
			if (!(pages[i] & PAGE_IN_USE) || pages[i] & PAGE_OF_FILE)
				continue;
			if (!runs->len ||
			    g_array_index(runs, struct range, runs->len - 1).end != at)
				g_array_append_vals(runs, &(struct range){ at, at }, 1);
			g_array_index(runs, struct range, runs->len - 1).end += PAGE_BYTES;
			*budget -= PAGE_BYTES;
		}
	}
}

static int smallest_first(const void *a, const void *b)
{
	const struct region *one = a, *other = b;
	uint64_t size = one->end - one->start, other_size = other->end - other->start;

	return (size > other_size) - (size < other_size);
}

/* Looking takes longer than a stop should, so the answer for the latest program is kept. */
static bool uses_contexts(pid_t tid)
{
	static uint64_t known_image;
	static bool answer;
	uint64_t image = proc_image(tid);

	if (image != known_image)
		answer = inject_imports(tid, "swapcontext");
	known_image = image;
	return answer;
}

static bool may_have_lost_frames(const struct search *search)
{
	g_autofree char *caught = proc_status(search->tid, "SigCgt");

	if (!caught || !(g_ascii_strtoull(caught, NULL, 16) & ~LIBC_SIGNALS))
		return false;
	return search->foreign ||
	       proc_status_number(search->tid, "RssAnon") <= ANY_SEARCH_BYTES / 1024 ||
	       uses_contexts(search->tid);
}

/* If not all can be searched, the large mappings are the least likely to be stacks. */
static bool search_memory(struct search *search)
{
	g_autoptr(GArray) runs = g_array_new(false, false, sizeof(struct range));
	int pagemap = proc_open(search->tid, "pagemap", O_RDONLY);
	int64_t budget = FIBER_SEARCH_BYTES;
	uint64_t addresses = 0;

	if (pagemap < 0)
		return true;
	read_regions(search);
	g_array_sort(search->regions, smallest_first);
	for (unsigned int i = 0; i < search->regions->len && addresses < SEARCH_ADDRESSES; i++) {
		struct region region = g_array_index(search->regions, struct region, i);

		if (region.shared || (region.executable && region.inode))
			continue;
		region.end = MIN(region.end, region.start + SEARCH_ADDRESSES - addresses);
		addresses += region.end - region.start;
		find_written(pagemap, &region, &budget, runs);
	}
	close(pagemap);
	for (unsigned int i = 0; i < runs->len; i++)
		if (!search_range(search, g_array_index(runs, struct range, i)))
			return false;
	return true;
}

bool frames_visit(int memory, const struct stopped_thread *threads, size_t count, frame_fn *visit,
		  void *context)
{
	g_autoptr(GArray) regions = g_array_new(false, false, sizeof(struct region));
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint64_t));
	g_autofree uint8_t *chunk = g_malloc(CHUNK_BYTES);
	struct search search = { .memory = memory,
				 .tid = threads->tid,
				 .visit = visit,
				 .context = context,
				 .chunk = chunk,
				 .regions = regions,
				 .pending = pending };
	bool done = true;

	for (size_t i = 0; done && i < count; i++)
		done = search_thread(&search, &threads[i]);
	if (done && may_have_lost_frames(&search))
		done = search_memory(&search);
	g_free(search.maps);
	return done;
}
