// SPDX-License-Identifier: MIT
/* The top of the screen: the subject, how it is measured, what is missing, and the tabs. */
#include "tools/top/summary.h"
#include "tools/top/top.h"
#include "tools/view/advice.h"

#include <math.h>

#define ROOMY_LINES 16
#define WIDE_COLUMNS 100
#define METER_WIDTH 20
#define HIGH_OVERHEAD_PERCENT 25

static void draw_state(struct top *top, const struct summary *summary, struct pen *left)
{
	const struct frame *frame = top->figures.frame;
	g_autofree char *state = NULL;
	enum role role = ROLE_WARNING;
	struct pen pen;

	if (frame->ended) {
		state = advice_end(frame->profile);
		if (!top->subject->session)
			role = ROLE_FAINT;
		if (frame->profile->end == PROFILE_SIGNALED ||
		    frame->profile->end == PROFILE_CUT_SHORT)
			role = ROLE_BAD;
		if (text_width(state) > COLS / 3) {
			g_free(state);
			state = g_strdup(role == ROLE_BAD ? "cut short" : "ended");
		}
	} else if (top->wish.paused) {
		state = g_strdup("paused");
	} else {
		state = g_strconcat(glyphs()->live, " live", NULL);
		role = ROLE_GOOD;
	}
	pen = pen_at(left->y, MAX(COLS - text_width(state) - text_width(summary->elapsed) - 1, 0));
	left->end = pen.x - 1;
	pen_text(&pen, role, state);
	pen_format(&pen, ROLE_PLAIN, " %s", summary->elapsed);
}

static void draw_subject(struct top *top, const struct summary *summary, int y)
{
	struct pen pen = pen_at(y, 0);

	draw_state(top, summary, &pen);
	if (COLS >= 60)
		pen_text(&pen, ROLE_ACCENT, "percall  ");
	if (top->subject->pid)
		pen_format(&pen, ROLE_FAINT, "%d ", top->subject->pid);
	pen_command(&pen, ROLE_STRONG, top->figures.frame->profile->command);
}

/* Left out if it does not fit. */
static void draw_fact(struct pen *pen, const char *label, enum role role, const char *value)
{
	if (pen->x + text_width(label) + text_width(value) > pen->end)
		return;
	pen_text(pen, ROLE_FAINT, label);
	pen_text(pen, role, value);
	pen->x += COLS >= 60 ? 2 : 1;
}

/* The program's own time, then what measuring adds. Full scale is a whole number of CPUs. */
static void draw_meter(struct pen *pen, const struct summary *summary)
{
	double own = isnan(summary->cpu_percent) ? 0 : summary->cpu_percent / 100;
	double added = summary->overhead_percent > 0 ? own * summary->overhead_percent / 100 : 0;
	double cell = MAX(ceil(own + added - 0.05), 1) / METER_WIDTH;
	int start;

	pen_text(pen, ROLE_FAINT, "CPU ");
	pen_text(pen, ROLE_STRONG, "[");
	start = pen->x;
	pen_fill(pen, ROLE_GOOD, "|", start + MIN(lround(own / cell), METER_WIDTH));
	pen_fill(pen, ROLE_WARNING, "|", start + MIN(lround((own + added) / cell), METER_WIDTH));
	pen->x = start + METER_WIDTH;
	pen_cell(pen, ROLE_STRONG, summary->cpu, -(UNIT_WIDTH - 1));
	pen_text(pen, ROLE_STRONG, "]  ");
}

static void draw_facts(struct top *top, const struct summary *summary, int y, bool with_notes)
{
	const struct frame *frame = top->figures.frame;
	const struct profile *profile = frame->profile;
	bool narrow = COLS < 60;
	struct pen pen = pen_at(y, 0);
	char text[UNIT_TEXT_SIZE];

	if (with_notes && frame->notes->len) {
		struct pen right;

		g_snprintf(text, sizeof(text), narrow ? "!%u" : "%u to note", frame->notes->len);
		pen.end -= strlen(text) + 1;
		right = pen_at(y, pen.end + 1);
		pen_text(&right, ROLE_WARNING, text);
		pen_hotspot(&right, pen.end, '1' + TAB_NOTES, 0);
	}
	if (COLS >= WIDE_COLUMNS)
		draw_meter(&pen, summary);
	else if (!narrow)
		draw_fact(&pen, "CPU ", ROLE_STRONG, summary->cpu);
	draw_fact(&pen, "overhead ",
		  summary->overhead_percent > HIGH_OVERHEAD_PERCENT ? ROLE_WARNING : ROLE_STRONG,
		  summary->overhead);
	draw_fact(&pen, narrow ? "" : "mode ", ROLE_STRONG, profile_mode_names[profile->mode]);
	draw_fact(&pen, narrow ? "" : "source ", ROLE_STRONG,
		  *profile->source ? profile->source : "-");
	if (profile->mode != PROFILE_SAMPLE)
		draw_fact(&pen, "calls/s ", ROLE_STRONG, summary->calls);
	g_snprintf(text, sizeof(text), "%u", summary->threads);
	draw_fact(&pen, "threads ", ROLE_STRONG, text);
	g_snprintf(text, sizeof(text), "%u", frame->functions->len);
	draw_fact(&pen, "functions ", ROLE_STRONG, text);
}

static void draw_first_note(const GPtrArray *notes, int y)
{
	struct pen pen = pen_at(y, 0);
	char more[UNIT_TEXT_SIZE] = "";

	if (!notes->len)
		return;
	if (notes->len > 1)
		g_snprintf(more, sizeof(more), " (+%u in Notes)", notes->len - 1);
	pen.end -= strlen(more);
	pen_text(&pen, ROLE_WARNING, notes->pdata[0]);
	pen.end = COLS;
	pen_text(&pen, ROLE_FAINT, more);
	pen_hotspot(&pen, 0, '1' + TAB_NOTES, 0);
}

/* What the figures cover, and whatever narrows them. */
static char *describe_scope(const struct top *top, const struct summary *summary)
{
	GString *scope = g_string_new(NULL);
	const char *dot = glyphs()->dot;

	if (top->filter)
		g_string_append_printf(scope, "filter %s %s ", top->filter_text, dot);
	if (top->only_name)
		g_string_append_printf(scope, "only %s %s ", top->only_name, dot);
	if (top->wish.undisturbed)
		g_string_append_printf(scope, "undisturbed %s ", dot);
	if (top->figures.in_ticks)
		g_string_append_printf(scope, "ticks %s ", dot);
	g_string_append(scope, top->subject->session ? summary->span : "saved");
	return g_string_free(scope, false);
}

static void draw_tabs(struct top *top, const struct summary *summary, int y)
{
	static const char *const titles[TABS] = { "Functions", "Tree",	"Bottom-up", "Threads",
						  "Flame",     "Notes", "Output" };
	g_autofree char *scope = describe_scope(top, summary);
	int count = top->subject->console ? TABS : TAB_OUTPUT, full = 0, x;
	struct pen pen = pen_at(y, 0);

	for (int tab = 0; tab < count; tab++)
		full += strlen(titles[tab]) + 3;
	for (int tab = 0; tab < count; tab++) {
		bool named = full + text_width(scope) < COLS;

		x = pen.x;
		if (tab == (int)top->tab) {
			pen_format(&pen, ROLE_TAB, "%d %s", tab + 1, titles[tab]);
		} else if (named || COLS - text_width(scope) > 2 * TABS + 12) {
			pen_format(&pen, ROLE_FAINT, "%d", tab + 1);
			if (named)
				pen_format(&pen, ROLE_PLAIN, " %s", titles[tab]);
		} else {
			continue;
		}
		pen_hotspot(&pen, x, '1' + tab, 0);
		pen.x += 1 + (full + count + text_width(scope) < COLS);
	}
	pen.x = x = MAX(pen.x, COLS - text_width(scope));
	pen_text(&pen, top->filter || top->only_name ? ROLE_WARNING : ROLE_ACCENT, scope);
	pen_hotspot(&pen, x, 'i', 0);
}

struct area header_draw(struct top *top)
{
	bool roomy = LINES >= ROOMY_LINES;
	struct summary summary;
	int y = 0;

	summarize(top->figures.frame, &summary);
	draw_subject(top, &summary, y++);
	draw_facts(top, &summary, y++, !roomy);
	if (roomy)
		draw_first_note(top->figures.frame->notes, y++);
	draw_tabs(top, &summary, y++);
	return (struct area){ .y = y, .height = MAX(LINES - 1 - y, 0) };
}
