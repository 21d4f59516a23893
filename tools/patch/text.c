// SPDX-License-Identifier: MIT
#include "tools/patch/text.h"

#include <errno.h>

#include "tools/inject/inject.h"
#include "tools/util/memory.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

/* Copying this many pages on write keeps the threads waiting for a few milliseconds. */
#define PAGES_PER_STOP 256
#define READ_AHEAD_PAGES 16
#define BREAKPOINT 0xcc

enum page_state {
	PAGE_UNREAD,
	PAGE_READ,
	PAGE_DIRTY,
	PAGE_GONE
};

/* @image is the module's code as the process has it, read page by page. */
struct update {
	const struct placement *placement;
	const struct text_job *job;
	const struct plan *plan;
	uint64_t text;
	uint8_t *image, *pages;
	uint32_t nr_pages, pages_read, read_ahead;
	GPtrArray *to_make, *to_undo;
};

/* The last row is written last, and is never all zeros. */
bool text_has_area(const struct placement *placement, int memory)
{
	const struct plan *plan = placement->choice->plan;
	uint64_t end = plan->area->len + plan->rows->len * sizeof(struct patch_row), last = 0;

	memory_read(memory, placement->area + end - sizeof(last), &last, sizeof(last));
	return last;
}

bool text_load_area(const struct placement *placement, int memory, GError **error)
{
	g_autoptr(GBytes) bytes = plan_area(placement->choice->plan, placement->area,
					    placement->area - placement->bias);

	if (!bytes)
		return fail(error, "its data is too far away for trampolines to reach");
	if (!memory_write(memory, placement->area + PATCH_CODE_START, g_bytes_get_data(bytes, NULL),
			  g_bytes_get_size(bytes)))
		return fail(error, "cannot write to its code: %s", g_strerror(errno));
	return true;
}

static void read_pages(struct update *update, uint32_t page)
{
	size_t offset = (size_t)page * PATCH_PAGE;
	uint32_t count = 1;
	size_t size;

	while (count < update->read_ahead && page + count < update->nr_pages &&
	       update->pages[page + count] == PAGE_UNREAD)
		count++;
	size = memory_read_some(update->job->memory, update->text + offset, update->image + offset,
				(size_t)count * PATCH_PAGE);
	update->pages[page] = PAGE_GONE;
	memset(update->pages + page, PAGE_READ, size / PATCH_PAGE);
	update->pages_read += count;
}

static bool fetch(struct update *update, uint32_t start, uint32_t end)
{
	for (uint32_t page = start / PATCH_PAGE; page <= (end - 1) / PATCH_PAGE; page++) {
		if (update->pages[page] == PAGE_UNREAD)
			read_pages(update, page);
		if (update->pages[page] == PAGE_GONE)
			return false;
	}
	return true;
}

static void forget(struct update *update)
{
	memset(update->pages, PAGE_UNREAD, update->nr_pages);
	update->pages_read = 0;
	g_ptr_array_set_size(update->to_make, 0);
	g_ptr_array_set_size(update->to_undo, 0);
}

/* A debugger's breakpoint, a live patch, or another file in the module's place would show here. */
static bool is_intact(struct update *update, const struct plan_function *function)
{
	const struct plan *plan = update->plan;

	for (uint32_t i = 0; i < function->spans.count; i++) {
		struct span span =
			g_array_index(plan->spans, struct span, function->spans.first + i);

		if (!fetch(update, span.start, span.end))
			return false;
		if (!memcmp(update->image + span.start, plan->text + span.start,
			    span.end - span.start))
			continue;
		for (uint32_t at = span.start; at < span.end; at++) {
			if (update->image[at] != plan->text[at] &&
			    !(plan->edited[at / 8] >> at % 8 & 1))
				return false;
		}
	}
	return true;
}

static void edit_bytes(const struct update *update, const struct edit *edit, uint8_t *bytes)
{
	plan_edit_bytes(update->plan, edit, update->placement->area - update->placement->bias,
			bytes);
}

static bool function_is_on(const struct choice *choice, uint32_t index)
{
	return (choice->functions[index] & (CHOICE_ON | CHOICE_YIELDED)) == CHOICE_ON;
}

/* Whether @edit belongs in its function, if that is on. */
static bool edit_is_on(const struct choice *choice, const struct edit *edit)
{
	return edit->import == PLAN_NONE || choice->imports[edit->import] & CHOICE_ON;
}

static bool queue_edit(struct update *update, struct edit *edit, bool on)
{
	const uint8_t *now = update->image + edit->at;
	uint8_t bytes[EDIT_MAX_BYTES];

	on &= edit_is_on(update->placement->choice, edit);
	if (!fetch(update, edit->at, edit->at + edit->length))
		return false;
	if (!memcmp(now, update->plan->text + edit->at, edit->length)) {
		if (on)
			g_ptr_array_add(update->to_make, edit);
		return true;
	}
	edit_bytes(update, edit, bytes);
	if (!on)
		g_ptr_array_add(update->to_undo, edit);
	return !memcmp(now, bytes, edit->length);
}

/* Queues what function @index needs, all or nothing. Returns whether that is anything. */
static bool queue_function(struct update *update, uint32_t index)
{
	const struct plan_function *function = plan_function(update->plan, index);
	uint8_t *flags = &update->placement->choice->functions[index];
	unsigned int made = update->to_make->len, undone = update->to_undo->len;
	bool on = function_is_on(update->placement->choice, index) && !update->job->restore;
	bool sound = true;

	if (on && function->fakes_call && update->job->shadow_stack) {
		*flags |= CHOICE_SHADOWED;
		on = false;
	}
	for (uint32_t i = 0; sound && i < function->edits.count; i++)
		sound = queue_edit(
			update,
			&g_array_index(update->plan->edits, struct edit, function->edits.first + i),
			on);
	if (sound && update->to_make->len > made)
		sound = is_intact(update, function);
	if (sound)
		return update->to_make->len > made || update->to_undo->len > undone;

	/* If it is gone altogether, the process has ended or has unloaded it. */
	if (on && !memchr(update->pages, PAGE_GONE, update->nr_pages))
		*flags |= CHOICE_ALTERED | (update->job->late ? CHOICE_PARTIAL : 0);
	g_ptr_array_set_size(update->to_make, made);
	g_ptr_array_set_size(update->to_undo, undone);
	return false;
}

/* Whole pages, so that no write is cut in the middle of one. */
static bool flush(struct update *update)
{
	for (uint32_t page = 0, end; page < update->nr_pages; page = end + 1) {
		size_t offset = (size_t)page * PATCH_PAGE;

		for (end = page; end < update->nr_pages && update->pages[end] == PAGE_DIRTY; end++)
			update->pages[end] = PAGE_READ;
		if (!memory_write(update->job->memory, update->text + offset,
				  update->image + offset, (size_t)(end - page) * PATCH_PAGE))
			return false;
	}
	return true;
}

static bool write_waves(struct update *update, const GPtrArray *edits, bool make)
{
	for (unsigned int step = 0; edits->len && step < EDIT_WAVES; step++) {
		bool any = false;

		for (unsigned int i = 0; i < edits->len; i++) {
			const struct edit *edit = edits->pdata[i];
			uint8_t bytes[EDIT_MAX_BYTES];

			if (edit->wave != (make ? step : EDIT_WAVES - 1 - step))
				continue;
			edit_bytes(update, edit, bytes);
			memcpy(update->image + edit->at,
			       make ? bytes : update->plan->text + edit->at, edit->length);
			update->pages[edit->at / PATCH_PAGE] = PAGE_DIRTY;
			any = true;
		}
		if (any && !flush(update))
			return false;
	}
	return true;
}

static bool commit(struct update *update, GArray *threads, GError **error)
{
	const struct plan *plan = update->plan;
	uint64_t area = update->placement->area;
	int memory = update->job->memory;

	if (threads && ((update->to_undo->len &&
			 !threads_divert(threads, memory, plan->islands, update->text, area)) ||
			(update->to_make->len &&
			 !threads_divert(threads, memory, plan->detours, update->text, area))))
		return fail(error, "cannot move a thread out of the way: %s", g_strerror(errno));
	if (!write_waves(update, update->to_undo, false) ||
	    !write_waves(update, update->to_make, true))
		return fail(error, "cannot write to its code: %s", g_strerror(errno));
	return true;
}

/* Looks again once the threads have stopped, since only then does the code stand still. */
static bool commit_in_stops(struct update *update, const GArray *pending, GError **error)
{
	bool done = true;

	update->read_ahead = 1;
	for (unsigned int next = 0; done && next < pending->len;) {
		GArray *threads = inject_stop(update->job->pid, error);

		if (!threads)
			return false;
		/* After an exec the code is gone, and these threads are another program's. */
		if (proc_image(update->job->pid) != update->job->image) {
			inject_resume(threads);
			break;
		}
		forget(update);
		while (next < pending->len && update->pages_read < PAGES_PER_STOP)
			queue_function(update, g_array_index(pending, uint32_t, next++));
		done = commit(update, threads, error);
		inject_resume(threads);

		/* Let the requests that piled up be served before the next stop. */
		if (next < pending->len)
			g_usleep(2000);
	}
	return done;
}

static void mark_missing(struct choice *choice, uint32_t function, const struct edit *edit)
{
	if (edit->import == PLAN_NONE)
		choice->functions[function] |= CHOICE_PARTIAL;
	else
		choice->imports[edit->import] |= CHOICE_PARTIAL;
}

bool text_update(const struct placement *placement, const struct text_job *job, GError **error)
{
	const struct plan *plan = placement->choice->plan;
	uint32_t nr_pages = plan->size / PATCH_PAGE + !!(plan->size % PATCH_PAGE);
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GPtrArray) to_make = g_ptr_array_new();
	g_autoptr(GPtrArray) to_undo = g_ptr_array_new();
	g_autofree uint8_t *image = g_malloc((size_t)nr_pages * PATCH_PAGE);
	g_autofree uint8_t *pages = g_malloc0(nr_pages);
	struct update update = { .placement = placement,
				 .job = job,
				 .plan = plan,
				 .text = placement->bias + plan->base,
				 .image = image,
				 .pages = pages,
				 .nr_pages = nr_pages,
				 .read_ahead = READ_AHEAD_PAGES,
				 .to_make = to_make,
				 .to_undo = to_undo };

	for (uint32_t i = 0; i < plan->functions->len; i++) {
		unsigned int first = to_make->len;

		if (queue_function(&update, i))
			g_array_append_val(pending, i);
		for (; job->late && first < to_make->len; first++)
			mark_missing(placement->choice, i, to_make->pdata[first]);
	}
	if (job->observe)
		return true;
	return job->running ? commit_in_stops(&update, pending, error)
			    : commit(&update, NULL, error);
}

static enum text_state check_edit(const struct placement *placement, const struct edit *edit,
				  int memory)
{
	const struct plan *plan = placement->choice->plan;
	uint8_t ours[EDIT_MAX_BYTES], now[EDIT_MAX_BYTES];

	if (!memory_read(memory, placement->bias + plan->base + edit->at, now, edit->length))
		return TEXT_FOREIGN;
	plan_edit_bytes(plan, edit, placement->area - placement->bias, ours);
	if (!memcmp(now, ours, edit->length) ||
	    (now[0] == BREAKPOINT && !memcmp(now + 1, ours + 1, edit->length - 1)))
		return TEXT_PATCHED;
	return memcmp(now, plan->text + edit->at, edit->length) ? TEXT_FOREIGN : TEXT_ORIGINAL;
}

enum text_state text_check(const struct placement *placement, int memory)
{
	const struct choice *choice = placement->choice;
	const struct plan *plan = choice->plan;
	g_autofree bool *seen = g_new0(bool, plan->size / PATCH_PAGE + 1);
	enum text_state worst = TEXT_PATCHED;

	for (uint32_t i = 0; i < plan->functions->len; i++) {
		struct slice edits = plan_function(plan, i)->edits;

		if (!function_is_on(choice, i) ||
		    choice->functions[i] & (CHOICE_ALTERED | CHOICE_SHADOWED))
			continue;
		for (uint32_t j = edits.first; j < edits.first + edits.count; j++) {
			const struct edit *edit = &g_array_index(plan->edits, struct edit, j);
			enum text_state state;

			if (seen[edit->at / PATCH_PAGE] || !edit_is_on(choice, edit))
				continue;
			seen[edit->at / PATCH_PAGE] = true;
			state = check_edit(placement, edit, memory);
			worst = MAX(worst, state);
		}
	}
	return worst;
}

bool text_overlaps(const struct placement *placement, struct patch_range range)
{
	const struct plan *plan = placement->choice->plan;

	return range.start < placement->bias + plan->base + plan->size &&
	       range.end > placement->bias + plan->base;
}

bool text_yield(const struct placement *placement, struct patch_range range)
{
	return text_overlaps(placement, range) &&
	       choice_yield(placement->choice, MAX(range.start, placement->bias) - placement->bias,
			    range.end - placement->bias);
}
