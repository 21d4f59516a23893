// SPDX-License-Identifier: MIT
/* Draws the page about one function, and takes its keys. */
#include "tools/top/detail.h"
#include "tools/top/top.h"
#include "tools/view/advice.h"

#include <math.h>

#define CAUSE_WIDTH 12
#define THREAD_WIDTH 16
#define TRAIL_MAX 256

static const char *const section_titles[SECTIONS] = { "Slowest calls", "Callers", "Callees",
						      "Threads" };

static const struct item *item_at(const struct detail *detail, int index)
{
	return &g_array_index(detail->items, struct item, index);
}

static void turn_page(struct top *top)
{
	struct detail *detail = top->detail;

	memset(detail->unfolded, 0, sizeof(detail->unfolded));
	detail->selected = detail->spelled_out = detail->first = 0;
	top->detail_screen = detail->trail->len ? &detail_screen : NULL;
	top->outdated = true;
}

void detail_open(struct top *top, const struct view_row *row)
{
	GArray *trail = top->detail->trail;

	if (!top->detail_screen)
		g_array_set_size(trail, 0);
	if (trail->len == TRAIL_MAX)
		g_array_remove_index(trail, 0);
	g_array_append_val(trail, top->figures.frame->keys[row->id]);
	turn_page(top);
}

static void build(struct top *top)
{
	detail_build(top->detail, &top->figures, COLS, top->detail->height);
}

static void draw_title(struct top *top, int y)
{
	struct view *view = top->figures.frame->view;
	const struct profile_function *function = view_function(view, top->detail->row);
	const char *source = view_source(view, top->detail->row);
	struct pen pen = pen_at(y, 0);
	g_autofree char *place = NULL;

	place = g_strconcat(source, *source ? "  " : "",
			    view->profile->modules[function->module].name, " ", NULL);
	pen_text(&pen, ROLE_SORTED, " ");
	pen_name(&pen, ROLE_SORTED, view_name(view, top->detail->row), NULL);
	pen_text(&pen, ROLE_SORTED, " ");
	pen_cell(&pen, ROLE_HEADING, pen.x + text_width(place) < COLS ? place : "", pen.x - COLS);
}

static void draw_tiles(struct top *top, const struct item *item, struct pen *pen)
{
	const struct detail *detail = top->detail;

	for (int i = item->number; i < detail_tiles_end(detail, item->number); i++) {
		if (item->kind == ITEM_TILE_TITLES)
			field_draw_title(detail->tiles->pdata[i], pen, ROLE_FAINT, NULL);
		else
			field_draw(&top->figures, detail->tiles->pdata[i], pen, detail->row);
		pen->x++;
	}
}

static void draw_legend(struct top *top, struct pen *pen)
{
	const struct profile *profile = top->figures.frame->profile;
	uint32_t event = top->detail->event;

	pen_format(pen, ROLE_STRONG, " Calls by %s",
		   event || top->figures.in_ticks ? profile->events[event].name : "time on a CPU");
	if (COLS < 76)
		return;
	if (profile->nr_events > 1)
		pen_text(pen, ROLE_FAINT, "  e: next event");
	if (!draw_has_colour())
		return;
	pen->x = MAX(pen->x + 1, COLS - 25);
	pen_text(pen, ROLE_BAD, glyphs()->rising[7]);
	pen_text(pen, ROLE_FAINT, " past p99  ");
	if (profile->known_causes) {
		pen_text(pen, ROLE_WARNING, glyphs()->rising[7]);
		pen_text(pen, ROLE_FAINT, " disturbed");
	}
}

/* The cells of a slow call or their titles, as many as there is room for. */
static void draw_slow_cells(struct pen *pen, const char *const cells[5], const enum role roles[5])
{
	static const struct {
		int width, least_columns;
	} places[] = { { -UNIT_WIDTH, 0 },
		       { -UNIT_WIDTH, 70 },
		       { -UNIT_WIDTH, 90 },
		       { CAUSE_WIDTH, 0 },
		       { THREAD_WIDTH, 110 } };

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		if (COLS < places[i].least_columns)
			continue;
		if (places[i].width == CAUSE_WIDTH)
			pen_text(pen, roles[i], " ");
		pen_cell(pen, roles[i], cells[i], places[i].width);
		pen_text(pen, roles[i], " ");
	}
}

static void draw_heading(struct top *top, enum section section, struct pen *pen)
{
	const GPtrArray *fields = top->detail->fields[section];
	bool live = top->subject->session;

	pen->force = ROLE_SUBHEADING;
	if (section == SECTION_SLOWEST)
		draw_slow_cells(pen,
				(const char *[]){ top->figures.in_ticks ? "ticks" : "time",
						  "off-cpu", live ? "ago" : "at", "cause",
						  "thread" },
				(enum role[5]){});
	for (unsigned int i = 0; fields && i + 1 < fields->len; i++)
		field_draw_title(fields->pdata[i], pen, ROLE_SUBHEADING, NULL);
	pen->force = ROLE_PLAIN;
	pen_text(pen, ROLE_SUBHEADING, " ");
	pen_text(pen, ROLE_SECTION, section_titles[section]);
	if (section == SECTION_SLOWEST && live && COLS >= 70)
		pen_text(pen, ROLE_SUBHEADING, " so far");
	pen_fill(pen, ROLE_SUBHEADING, " ", COLS);
}

/* Innermost first, since the callers nearest to the function say the most. */
static void draw_path(const struct profile *profile, uint32_t path, struct pen *pen)
{
	uint32_t caller = profile->paths[path].parent;

	for (path = caller == PROFILE_NONE ? path : caller;
	     path != PROFILE_NONE && pen->x < pen->end; path = profile->paths[path].parent) {
		pen_text(pen, ROLE_FAINT,
			 path == caller		  ? "< "
			 : caller == PROFILE_NONE ? ""
						  : " < ");
		pen_name(pen, ROLE_PLAIN, profile->functions[profile->paths[path].function].name,
			 NULL);
	}
}

static void draw_slow_call(struct top *top, const struct profile_slow_call *call, struct pen *pen)
{
	static const char *const causes[PROFILE_CAUSES] = { "preemption", "page fault",
							    "interrupt" };
	const struct frame *frame = top->figures.frame;
	const struct profile *profile = frame->profile;
	const struct profile_thread *thread = &profile->threads[profile->paths[call->path].thread];
	char time[UNIT_TEXT_SIZE], off_cpu[UNIT_TEXT_SIZE], when[UNIT_TEXT_SIZE];
	g_autofree char *who = g_strdup_printf("%d %s", thread->tid, thread->name);
	g_autofree char *cause = NULL;
	int first = g_bit_nth_lsf(call->causes, -1);
	bool disturbed = first >= 0 && first < PROFILE_CAUSES;

	if (disturbed)
		cause = g_strconcat(causes[first], call->causes >> first > 1 ? " +" : "", NULL);
	else
		cause = g_strdup(profile->known_causes ? "none seen" : "-");
	unit_format(time, UNIT_TICKS, call->ticks, top->figures.in_ticks ? 0 : profile->tick_hz);
	unit_format(off_cpu, UNIT_NS, profile->off_cpu_unknown ? NAN : call->off_cpu_ns, 0);
	unit_format(when, UNIT_NS,
		    top->subject->session
			    ? frame->elapsed_ns - MIN(call->when_ns, frame->elapsed_ns)
			    : call->when_ns,
		    0);
	draw_slow_cells(pen,
			(const char *[]){ time, off_cpu, when, cause,
					  thread->tid	    ? who
					  : profile->pooled ? "-"
							    : "ended" },
			(enum role[]){ ROLE_STRONG, call->off_cpu_ns ? ROLE_PLAIN : ROLE_FAINT,
				       ROLE_FAINT, disturbed ? ROLE_WARNING : ROLE_FAINT,
				       ROLE_PLAIN });
	pen_text(pen, ROLE_PLAIN, " ");
	draw_path(profile, call->path, pen);
}

static void draw_row(struct top *top, const struct item *item, struct pen *pen)
{
	const GPtrArray *fields = top->detail->fields[item->section];

	for (unsigned int i = 0; i + 1 < fields->len; i++)
		field_draw(&top->figures, fields->pdata[i], pen, item->data);
	pen_text(pen, ROLE_PLAIN, " ");
	pen_name(pen, ROLE_PLAIN, view_name(top->figures.frame->view, item->data), NULL);
}

static void draw_item(struct top *top, int index, int y)
{
	const struct detail *detail = top->detail;
	const struct item *item = item_at(detail, index);
	struct pen pen = pen_at(y, 0);

	if (item->key && item->key == detail->selected)
		pen.force = ROLE_SELECTED;
	switch (item->kind) {
	case ITEM_TEXT:
		pen_format(&pen, ROLE_PLAIN, " %s", (const char *)item->data);
		break;
	case ITEM_TILE_TITLES:
	case ITEM_TILE_VALUES:
		draw_tiles(top, item, &pen);
		break;
	case ITEM_LEGEND:
		draw_legend(top, &pen);
		break;
	case ITEM_CHART:
		chart_draw(&detail->chart, item->number, detail->chart_height, y);
		break;
	case ITEM_HEADING:
		draw_heading(top, item->section, &pen);
		break;
	case ITEM_SLOW_CALL:
		draw_slow_call(top, item->data, &pen);
		break;
	case ITEM_ROW:
		draw_row(top, item, &pen);
		break;
	case ITEM_MORE:
		pen_format(&pen, ROLE_FAINT, "  %s %d more", glyphs()->closed, item->number);
		break;
	}
	if (item->key) {
		pen_fill(&pen, ROLE_PLAIN, " ", COLS);
		pen_hotspot(&pen, 0, KEY_PICK_LINE, index);
	}
}

static void keep_in_page(struct detail *detail)
{
	detail->first = CLAMP(detail->first, 0, MAX((int)detail->items->len - detail->height, 0));
}

static void draw(struct top *top, struct area area)
{
	struct detail *detail = top->detail;
	int height = MAX(area.height - 1, 1);

	if (detail->width != COLS || detail->height != height ||
	    detail->in_ticks != top->figures.in_ticks)
		detail_build(detail, &top->figures, COLS, height);
	keep_in_page(detail);
	if (detail->row)
		draw_title(top, area.y);
	for (int i = 0; i < area.height - 1 && detail->first + i < (int)detail->items->len; i++)
		draw_item(top, detail->first + i, area.y + 1 + i);
}

/* The selected line if it is on the screen, or -1. */
static int selection(const struct detail *detail)
{
	int end = MIN(detail->first + detail->height, (int)detail->items->len);

	for (int i = detail->first; detail->selected && i < end; i++)
		if (item_at(detail, i)->key == detail->selected)
			return i;
	return -1;
}

/* To the next line that can be selected; if that is far off the screen, one line towards it. */
static void step(struct detail *detail, int by)
{
	int low = MAX(detail->first - 1, 0);
	int high = MIN(detail->first + detail->height, (int)detail->items->len - 1);
	int from = selection(detail);

	if (from < 0 && by > 0)
		from = detail->first - 1;
	for (int i = from + by; from + by >= 0 && i >= low && i <= high; i += by) {
		if (item_at(detail, i)->key) {
			detail->selected = item_at(detail, i)->key;
			detail->first = CLAMP(detail->first, i - detail->height + 1, i);
			return;
		}
	}
	detail->first += by;
	keep_in_page(detail);
}

static void choose(struct top *top, int index)
{
	struct detail *detail = top->detail;
	const struct item *item = item_at(detail, index);

	if (item->kind == ITEM_SLOW_CALL) {
		detail->spelled_out = detail->spelled_out == item->key ? 0 : item->key;
	} else if (item->kind == ITEM_MORE) {
		detail->unfolded[item->section] = true;
		detail->selected = item_at(detail, index - 1)->key;
	} else if (item->section == SECTION_THREADS) {
		top_show_only(top, item->data);
	} else {
		detail_open(top, item->data);
	}
	top->outdated = true;
}

static bool handle_key(struct top *top, int key, int argument)
{
	struct detail *detail = top->detail;
	struct cursor scroll = { detail->first, detail->first, detail->items->len, detail->height };
	int index = selection(detail);

	if (key == KEY_PICK_LINE && argument != index && argument < scroll.count) {
		detail->selected = item_at(detail, argument)->key;
	} else if (key == '\n' || key == KEY_RIGHT || key == 'o' || key == KEY_PICK_LINE) {
		if (index >= 0)
			choose(top, index);
	} else if (key == KEY_ESCAPE || key == KEY_LEFT || key == KEY_BACKSPACE) {
		g_array_set_size(detail->trail, detail->trail->len - 1);
		turn_page(top);
	} else if (key == KEY_UP || key == KEY_DOWN) {
		step(detail, key == KEY_UP ? -1 : 1);
	} else if (key == 'e') {
		detail->event++;
		top->outdated = true;
	} else if (cursor_scroll(&scroll, key)) {
		detail->first = scroll.first;
	} else {
		return false;
	}
	return true;
}

static const struct view_row *selected(struct top *top)
{
	return top->detail->row;
}

const struct screen detail_screen = {
	.build = build,
	.draw = draw,
	.key = handle_key,
	.selected = selected,
};
