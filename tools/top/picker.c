// SPDX-License-Identifier: MIT
/* The list of processes that top opens with when it is given none. */
#include "tools/top/picker.h"
#include "tools/top/cursor.h"
#include "tools/top/pattern.h"
#include "tools/top/processes.h"
#include "tools/top/prompt.h"

#define REFRESH_US (2 * G_USEC_PER_SEC)
#define HEADER_LINES 3

struct picker {
	GPtrArray *all, *shown;
	int64_t due_us;
	struct cursor cursor;
	GString *filter;
	bool typing, quit;
	GError *error;
};

static const struct candidate *current(const struct picker *picker)
{
	return picker->cursor.line < (int)picker->shown->len
		       ? picker->shown->pdata[picker->cursor.line]
		       : NULL;
}

static void apply_filter(struct picker *picker)
{
	g_auto(GStrv) pattern = pattern_new(picker->filter->str);

	g_ptr_array_set_size(picker->shown, 0);
	for (unsigned int i = 0; i < picker->all->len; i++) {
		const struct candidate *candidate = picker->all->pdata[i];
		g_autofree char *text =
			g_strdup_printf("%d %s", candidate->pid, candidate->command);

		if (!pattern || pattern_matches(pattern, text))
			g_ptr_array_add(picker->shown, picker->all->pdata[i]);
	}
}

/* The process under the cursor stays there, or Enter might attach to another. */
static void refresh_list(struct picker *picker)
{
	g_autoptr(GPtrArray) before = picker->all;
	const struct candidate *selected = current(picker);
	pid_t pid = selected ? selected->pid : 0;

	picker->all = processes_list(before);
	picker->due_us = g_get_monotonic_time() + REFRESH_US;
	apply_filter(picker);
	for (unsigned int i = 0; i < picker->shown->len; i++) {
		if (((struct candidate *)picker->shown->pdata[i])->pid == pid) {
			picker->cursor.first += (int)i - picker->cursor.line;
			picker->cursor.line = i;
		}
	}
}

static void draw_candidate(const struct candidate *candidate, struct pen *pen)
{
	pen_format(pen, ROLE_FAINT, "%7d ", candidate->pid);
	pen_format(pen, candidate->cpu_percent >= 0.05 ? ROLE_PLAIN : ROLE_FAINT, "%5.1f ",
		   candidate->cpu_percent);
	if (COLS >= 60)
		pen_format(pen, ROLE_FAINT, "%7u ", candidate->stat.threads);
	pen_cell(pen, candidate->has_probes ? ROLE_GOOD : ROLE_ACCENT, candidate->way, 7);
	pen_command(pen, candidate->has_probes ? ROLE_STRONG : ROLE_PLAIN, candidate->command);
	pen_fill(pen, ROLE_PLAIN, " ", COLS);
}

static void draw(struct picker *picker)
{
	static const struct key_label keys[] = {
		{ "Enter", "Watch", '\n', 0 },
		{ "F4", "Filter", KEY_F(4), 0 },
		{ "F10", "Quit", KEY_F(10), 0 },
	};
	struct cursor *cursor = &picker->cursor;
	struct pen pen = pen_at(0, 0);

	draw_begin();
	pen_text(&pen, ROLE_ACCENT, "percall  ");
	pen_text(&pen, ROLE_STRONG, "Pick a process to watch");
	pen = pen_at(1, 0);
	if (picker->filter->len)
		pen_format(&pen, ROLE_WARNING, "filter %s", picker->filter->str);
	else
		pen_text(&pen, ROLE_FAINT,
			 "A process without probes of its own is patched while you watch.");
	pen = pen_at(2, 0);
	pen_cell(&pen, ROLE_HEADING,
		 COLS >= 60 ? "    pid  cpu% threads has    command"
			    : "    pid  cpu% has    command",
		 COLS);

	cursor_fit(cursor, picker->shown->len, LINES - HEADER_LINES - 1);
	for (int i = cursor->first; i < MIN(cursor->first + cursor->height, cursor->count); i++) {
		pen = pen_at(pen.y + 1, 0);
		pen.force = i == cursor->line ? ROLE_SELECTED : ROLE_PLAIN;
		draw_candidate(picker->shown->pdata[i], &pen);
		pen_hotspot(&pen, 0, KEY_OWN, i);
	}
	if (picker->typing)
		prompt_draw("Filter", picker->filter->str, !cursor->count,
			    "Enter watch  Esc clear");
	else
		key_bar_draw(keys, G_N_ELEMENTS(keys));
	if (picker->error)
		notice_draw(picker->error->message, true);
}

/* Returns true if the user has chosen the process under the cursor. */
static bool handle(struct picker *picker, const struct input *input)
{
	enum prompt_result result =
		picker->typing ? prompt_edit(picker->filter, input) : PROMPT_IGNORED;
	int key = cursor_arrow(input->key), line = 0;

	if (key != KEY_RESIZE && key)
		g_clear_error(&picker->error);
	if (key == KEY_CLICK)
		key = hotspot_find(input->y, input->x, &line);
	if (result == PROMPT_CHANGED || key == KEY_ESCAPE) {
		if (key == KEY_ESCAPE)
			g_string_truncate(picker->filter, 0);
		picker->typing = key != KEY_ESCAPE;
		picker->cursor.line = 0;
		apply_filter(picker);
	} else if (key == '\n' || (key == KEY_OWN && line == picker->cursor.line)) {
		picker->typing = false;
		return current(picker);
	} else if (key == KEY_OWN) {
		picker->cursor.line = line;
	} else if (key == KEY_F(3) || key == KEY_F(4) || key == '/' || key == '\\') {
		picker->typing = true;
	} else if (key == KEY_F(10) || key == 'q') {
		picker->quit = true;
	} else if (cursor_key(&picker->cursor, key)) {
		picker->due_us = g_get_monotonic_time() + 2 * REFRESH_US;
	}
	return false;
}

static bool attach(struct picker *picker, struct subject *subject,
		   const struct session_settings *settings)
{
	g_autofree char *text = g_strdup_printf("Attaching to %d", current(picker)->pid);

	draw(picker);
	notice_draw(text, false);
	draw_end();
	return subject_attach(subject, settings, current(picker)->pid, &picker->error);
}

bool picker_run(struct subject *subject, const struct session_settings *settings)
{
	struct picker picker = { .shown = g_ptr_array_new(), .filter = g_string_new(NULL) };
	bool attached = false;

	do {
		struct input input;

		while (picker.all && !attached && !picker.quit && terminal_read(&input))
			attached = handle(&picker, &input) && attach(&picker, subject, settings);
		if (attached || picker.quit)
			break;
		if (g_get_monotonic_time() >= picker.due_us)
			refresh_list(&picker);
		draw(&picker);
		draw_end();
	} while (terminal_wait(NULL, 0,
			       MAX(picker.due_us - g_get_monotonic_time() + 999, 0) / 1000));

	g_ptr_array_unref(picker.shown);
	g_ptr_array_unref(picker.all);
	g_string_free(picker.filter, true);
	g_clear_error(&picker.error);
	return attached;
}
