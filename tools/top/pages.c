// SPDX-License-Identifier: MIT
/* Screens of plain text: the help, the notes and the program's output. */
#include "tools/top/top.h"

#define KEYS_WIDTH 14
#define HELP_WIDTH 58
#define OUTPUT_LINES 2000
#define SKIPPED_LISTED 1000

/* A line of a page: a short label, then text. A heading has no label. */
struct entry {
	const char *label, *text;
};

static const struct entry help[] = {
	{ NULL, "Finding a bad tail" },
	{ "L", "sort by p99; red is over ten medians" },
	{ "Enter", "histogram, slowest calls and their causes" },
	{ NULL, "Moving" },
	{ "1-7 Tab", "change the view; also t, b, H and f" },
	{ "arrows hjkl", "move; also PgUp, PgDn, g, G and the mouse" },
	{ "Enter", "open a function, pick a thread, or zoom" },
	{ "o", "open a function from the flame graph" },
	{ "Esc", "go back; clear a search, filter or thread" },
	{ "Space + - *", "fold or unfold a branch; * all of them" },
	{ "F3 / n N", "search; next and previous match" },
	{ "F10 q", "quit" },
	{ NULL, "Choosing" },
	{ "F6 . < > I", "sort by any column or the next; invert" },
	{ "P T C L M", "sort by CPU, total, calls, p99, max" },
	{ "F4 \\", "filter by name or library; a|b for either" },
	{ "F2 c", "choose columns" },
	{ "u", "ticks or time" },
	{ "d", "leave disturbed calls out of percentiles" },
	{ "e", "the histogram of the next event" },
	{ NULL, "Recording" },
	{ "F7 i", "the last interval, or all since the start" },
	{ "p Z", "pause the display; recording goes on" },
	{ "r R", "count from now on; from the start again" },
	{ "F8 m", "mark this moment and compare with it" },
	{ "x", "remove or add the function's probe" },
	{ "F9 s", "save a profile" },
	{ NULL, "Reading" },
	{ "self total", "time on a CPU, without and with callees" },
	{ "p50 p99 max", "one call with its callees, on a CPU" },
	{ "off-cpu", "asleep or waiting for a CPU, with callees" },
	{ "~ ? > -", "estimated, noise, at least, not measured" },
};

struct page {
	GArray *entries;
	GPtrArray *texts;
	int label_width;
};

static struct page page_new(int label_width)
{
	return (struct page){ g_array_new(false, false, sizeof(struct entry)),
			      g_ptr_array_new_with_free_func(g_free), label_width };
}

static void page_add(struct page *page, const char *label, const char *text, int width)
{
	unsigned int first = page->texts->len;

	if (!label && page->entries->len)
		g_array_append_vals(page->entries, &(struct entry){ "", "" }, 1);
	text_wrap(page->texts, text, MAX(width - page->label_width - 1, 1));
	for (unsigned int i = first; i < page->texts->len; i++) {
		struct entry entry = { label && i > first ? "" : label, page->texts->pdata[i] };

		g_array_append_val(page->entries, entry);
	}
}

/* Draws the page in @columns side by side, and frees it. A column ends at a heading. */
static void page_show(struct page *page, struct cursor *cursor, struct area area, int columns)
{
	int count = page->entries->len, split = count, height;

	for (int i = count * 2 / 5; columns > 1 && i < count && split == count; i++)
		if (!g_array_index(page->entries, struct entry, i).label)
			split = i;
	height = MAX(split, count - split);
	cursor_fit(cursor, height, area.height);
	for (int i = 0; i < count; i++) {
		const struct entry *entry = &g_array_index(page->entries, struct entry, i);
		int line = (i < split ? i : i - split) - cursor->first;
		struct pen pen = pen_at(area.y + line, i < split ? 1 : COLS / 2 + 1);

		if (line < 0 || line >= area.height)
			continue;
		if (entry->label)
			pen_cell(&pen, ROLE_ACCENT, entry->label, page->label_width);
		pen_text(&pen, entry->label ? ROLE_PLAIN : ROLE_STRONG, entry->text);
	}
	if (cursor->first + area.height < height) {
		struct pen pen = pen_at(area.y + area.height - 1, COLS - 1);

		pen_text(&pen, ROLE_ACCENT, glyphs()->down);
	}
	g_array_unref(page->entries);
	g_ptr_array_unref(page->texts);
}

static void draw_help(struct top *top, struct area area)
{
	int columns = COLS >= 2 * HELP_WIDTH ? 2 : 1;
	struct page page = page_new(COLS < 60 ? KEYS_WIDTH - 2 : KEYS_WIDTH);

	for (size_t i = 0; i < G_N_ELEMENTS(help); i++)
		page_add(&page, help[i].label, help[i].text, COLS / columns - 1);
	page_show(&page, &top->page, area, columns);
}

static bool help_key(struct top *top, int key, int argument G_GNUC_UNUSED)
{
	if (key != 'q' && key != '\n')
		return cursor_scroll(&top->page, key);
	top->overlay = NULL;
	return true;
}

static void G_GNUC_PRINTF(2, 3) add_item(struct page *page, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	page_add(page, glyphs()->dot, g_strdelimit(text, "\n", ' '), COLS - 1);
}

static void add_recording(struct page *page, const struct profile *profile)
{
	page_add(page, NULL, "Recording", COLS);
	add_item(page, "%s%s%s", profile->command, *profile->host ? " on " : "", profile->host);
	add_item(page, "Mode %s, source %s, ticks at %.4g GHz", profile_mode_names[profile->mode],
		 *profile->source ? profile->source : "-", profile->tick_hz / 1e9);
	if (profile->probe_ticks > 0)
		add_item(page,
			 "Probes add %.3g ticks to a call, which is taken out of every figure",
			 profile->probe_ticks);
	if (profile->sample_hz)
		add_item(page, "%u samples a second", profile->sample_hz);
	for (uint32_t i = 1; i < profile->nr_events; i++)
		add_item(page, "%s counted for %.0f%% of the time", profile->events[i].name,
			 100 * profile->events[i].coverage);
}

static void add_skipped(struct page *page, const struct profile *profile)
{
	unsigned int count = 0;

	for (uint32_t i = 0; i < profile->nr_functions; i++) {
		const struct profile_function *function = &profile->functions[i];

		if (!(function->flags & FUNCTION_SKIPPED))
			continue;
		if (!count)
			page_add(page, NULL, "Functions without a probe", COLS);
		if (count++ < SKIPPED_LISTED)
			add_item(page, "%s: %s", function->name, function->skip_reason);
	}
	if (count > SKIPPED_LISTED)
		add_item(page, "and %u more", count - SKIPPED_LISTED);
}

static void draw_notes(struct top *top, struct area area)
{
	const struct frame *frame = top->figures.frame;
	struct page page = page_new(2);

	page_add(&page, NULL, "Notes", COLS);
	for (unsigned int i = 0; i < frame->notes->len; i++)
		add_item(&page, "%s", (const char *)frame->notes->pdata[i]);
	if (!frame->notes->len)
		add_item(&page, "None: nothing was lost or left out.");
	add_recording(&page, frame->profile);
	add_skipped(&page, frame->profile);
	page_show(&page, &top->page, area, 1);
}

static bool notes_key(struct top *top, int key, int argument G_GNUC_UNUSED)
{
	return cursor_scroll(&top->page, key);
}

static void draw_output(struct top *top, struct area area)
{
	g_autoptr(GPtrArray) lines = console_lines(top->subject->console, OUTPUT_LINES);
	struct cursor *cursor = &top->page;
	struct page page = page_new(0);

	for (unsigned int i = 0; i < lines->len; i++)
		page_add(&page, "", lines->pdata[i], COLS);
	if (!lines->len)
		page_add(&page, NULL, "No output yet. Enter types a line of input.", COLS);
	if (cursor->first + cursor->height >= cursor->count)
		cursor->line = page.entries->len;
	page_show(&page, cursor, area, 1);
}

static bool output_key(struct top *top, int key, int argument G_GNUC_UNUSED)
{
	if (key != '\n')
		return cursor_scroll(&top->page, key);
	input_ask(top, ASKING_INPUT, NULL);
	return true;
}

const struct screen help_screen = { .draw = draw_help, .key = help_key };
const struct screen notes_screen = { .draw = draw_notes, .key = notes_key };
const struct screen output_screen = { .draw = draw_output, .key = output_key };
