// SPDX-License-Identifier: MIT
/* The main loop: frames and keys in, a screen out. */
#include "tools/top/top.h"
#include "tools/top/detail.h"
#include "tools/top/pattern.h"
#include "tools/top/signals.h"

#define NOTICE_US (3 * G_USEC_PER_SEC)

/* However fast the program writes, its output is drawn no more often than this. */
#define OUTPUT_DELAY_US 100000

struct table *top_table(struct top *top)
{
	return (int)top->tab < TABLE_KINDS ? &top->tables[top->tab] : NULL;
}

static const struct screen *tab_screen(enum tab tab)
{
	switch (tab) {
	case TAB_FLAME:
		return &flame_screen;
	case TAB_NOTES:
		return &notes_screen;
	case TAB_OUTPUT:
		return &output_screen;
	default:
		return &table_screen;
	}
}

const struct screen *top_screen(struct top *top)
{
	const struct screen *screen = top->detail_screen ?: tab_screen(top->tab);

	if (top->outdated && screen->build)
		screen->build(top);
	top->outdated = false;
	return top->overlay ?: screen;
}

void top_notice(struct top *top, bool failed, const char *format, ...)
{
	va_list args;

	g_free(top->notice);
	va_start(args, format);
	top->notice = g_strdup_vprintf(format, args);
	va_end(args);
	top->notice_failed = failed;
	top->notice_until_us = failed ? 0 : g_get_monotonic_time() + NOTICE_US;
}

static void note_order(struct top *top)
{
	const struct table *functions = &top->tables[TABLE_FUNCTIONS];

	g_strlcpy(top->wish.sort, functions->sort, sizeof(top->wish.sort));
	top->wish.reverse = functions->reverse;
}

static bool shows_threads(const struct top *top)
{
	return top->wish.only || top->detail_screen || top->tab == TAB_THREADS;
}

void top_wish(struct top *top)
{
	note_order(top);
	top->wish.by_thread = shows_threads(top);
	feed_wish(top->feed, &top->wish);
}

void top_show_only(struct top *top, const struct view_row *row)
{
	struct frame *frame = top->figures.frame;

	if (row && row->kind == ROW_THREAD && frame->profile->pooled)
		return;
	g_free(top->only_name);
	top->only_name = row ? g_strdup(view_name(frame->view, row)) : NULL;
	top->wish.only = row ? frame_row_key(frame, row, 0) : 0;
	top_wish(top);
}

static void draw(struct top *top)
{
	draw_begin();
	if (top->figures.frame) {
		const struct screen *screen = top_screen(top);

		screen->draw(top, header_draw(top));
		input_draw(top);
	} else {
		struct pen pen = pen_at(0, 0);

		pen_text(&pen, ROLE_FAINT, "Starting");
		pen_text(&pen, ROLE_FAINT, glyphs()->ellipsis);
	}
	if (top->notice)
		notice_draw(top->notice, top->notice_failed);
	draw_end();
}

static bool accept_frame(struct top *top, struct frame *frame, GError **error)
{
	struct frame *old = top->figures.frame;
	bool just_ended = frame->ended && !(old && old->ended) && top->subject->session;

	top->figures.frame = frame;
	top->outdated = true;
	if (old)
		feed_retire(top->feed, old);
	else if (!table_apply(&top->tables[TABLE_FUNCTIONS], &top->figures, top->options, error))
		return false;

	if (just_ended) {
		top->wish.interval = false;
		top_notice(top, false,
			   "The program has ended. These are its figures; F9 saves them.");
	}
	if (just_ended || !old)
		top_wish(top);
	return true;
}

/* Returns whether anything came. */
static bool take_news(struct top *top, GError **error)
{
	struct frame *frame = feed_take_frame(top->feed);
	bool news = frame;
	struct reply *reply;

	if (frame && !accept_frame(top, frame, error))
		top->quit = true;
	while ((reply = feed_take_reply(top->feed))) {
		top_notice(top, reply->failed, "%s", reply->text);
		g_free(reply);
		news = true;
	}
	if (top->notice && top->notice_until_us && g_get_monotonic_time() >= top->notice_until_us) {
		g_clear_pointer(&top->notice, g_free);
		news = true;
	}
	return news;
}

static bool take_keys(struct top *top)
{
	struct input input;
	bool any = false;

	while (!top->quit && terminal_read(&input)) {
		input_handle(top, &input);
		any = true;
	}
	if (top->wish.by_thread != shows_threads(top))
		top_wish(top);
	return any;
}

static bool counted_out(const struct top *top)
{
	const struct frame *frame = top->figures.frame;

	return top->options->count && frame &&
	       (frame->number >= top->options->count || frame->ended);
}

static int timeout_ms(const struct top *top, int64_t redraw_us)
{
	int64_t due_us = redraw_us;

	if (top->notice && top->notice_until_us && (!due_us || top->notice_until_us < due_us))
		due_us = top->notice_until_us;
	return due_us ? MAX(due_us - g_get_monotonic_time() + 999, 0) / 1000 : -1;
}

/* Keys wait for the first frame, which says what they can do. */
static bool await_frame(struct top *top, GError **error)
{
	while (!top->figures.frame) {
		struct pollfd news = { .fd = feed_fd(top->feed), .events = POLLIN };

		if (!signals_poll(&news, 1, -1))
			return false;
		take_news(top, error);
	}
	return true;
}

static void loop(struct top *top, GError **error)
{
	struct console *console = top->subject->console;
	int fds[] = { feed_fd(top->feed), console ? console->fd : -1 };
	int64_t redraw_us = 0;
	bool changed = true;

	draw(top);
	if (!await_frame(top, error))
		return;
	do {
		changed |= take_news(top, error);
		changed |= take_keys(top);
		if (console && console_read(console) && top->tab == TAB_OUTPUT && !redraw_us)
			redraw_us = g_get_monotonic_time() + OUTPUT_DELAY_US;
		if (top->quit)
			return;
		if (changed || (redraw_us && g_get_monotonic_time() >= redraw_us)) {
			draw(top);
			changed = false;
			redraw_us = 0;
		}
	} while (!counted_out(top) &&
		 terminal_wait(fds, G_N_ELEMENTS(fds), timeout_ms(top, redraw_us)));
}

static void top_clear(struct top *top)
{
	for (int kind = 0; kind < TABLE_KINDS; kind++)
		table_clear(&top->tables[kind]);
	flame_free(top->flame);
	detail_free(top->detail);
	g_clear_pointer(&top->figures.frame, frame_unref);
	g_clear_pointer(&top->figures.mark, frame_unref);
	g_string_free(top->answer, true);
	g_strfreev(top->search);
	g_strfreev(top->filter);
	g_free(top->filter_text);
	g_free(top->only_name);
	g_free(top->notice);
}

bool top_run(struct subject *subject, const struct top_options *options, GError **error)
{
	struct top top = {
		.subject = subject,
		.options = options,
		.figures.in_ticks = options->in_ticks,
		.wish.interval = subject->session && !options->since_start,
		.flame = flame_new(),
		.detail = detail_new(),
		.answer = g_string_new(NULL),
		.filter = pattern_new(options->filter),
		.filter_text = g_strdup(options->filter),
	};

	for (int kind = 0; kind < TABLE_KINDS; kind++)
		table_init(&top.tables[kind], kind, subject->session);
	note_order(&top);
	top.feed = subject_feed(subject, options, !options->count, &top.wish);
	loop(&top, error);
	feed_stop(top.feed);
	top_clear(&top);
	return !*error;
}
