// SPDX-License-Identifier: MIT
#include "tools/top/prompt.h"

#define PROMPT_MAX 4096

static int label_width(const struct key_label *label)
{
	return strlen(label->name) + strlen(label->label) + 1;
}

static int bar_width(const struct key_label *labels, size_t count, int priority, int *shown)
{
	int width = 0;

	*shown = 0;
	for (size_t i = 0; i < count; i++) {
		if (labels[i].priority <= priority) {
			width += label_width(&labels[i]);
			++*shown;
		}
	}
	return width;
}

void key_bar_draw(const struct key_label *labels, size_t count)
{
	struct pen pen = pen_at(LINES - 1, 0);
	int priority = count, shown;
	bool roomy;

	while (priority > 0 && bar_width(labels, count, priority, &shown) > COLS + 1)
		priority--;
	roomy = bar_width(labels, count, priority, &shown) + 2 * shown <= COLS;
	for (size_t i = 0; i < count; i++) {
		int x = pen.x;

		if (labels[i].priority > priority)
			continue;
		pen_format(&pen, ROLE_STRONG, "%s%s", roomy && x ? " " : "", labels[i].name);
		pen_format(&pen, ROLE_KEY_LABEL, "%s%s", roomy ? " " : "", labels[i].label);
		pen_text(&pen, ROLE_KEY_LABEL, " ");
		pen_hotspot(&pen, x, labels[i].key, 0);
	}
	pen_fill(&pen, ROLE_KEY_LABEL, " ", COLS);
}

enum prompt_result prompt_edit(GString *text, const struct input *input)
{
	const char *last = g_utf8_find_prev_char(text->str, text->str + text->len);

	if (input->key == '\n')
		return PROMPT_ACCEPTED;
	if (input->key == KEY_ESCAPE || input->key == KEY_CONTROL('g'))
		return PROMPT_CANCELLED;

	if (input->key == KEY_BACKSPACE)
		g_string_truncate(text, last ? last - text->str : 0);
	else if (input->key == KEY_CONTROL('u') || input->key == KEY_CONTROL('w'))
		g_string_truncate(text, 0);
	else if (input->character && text->len < PROMPT_MAX)
		g_string_append_unichar(text, input->character);
	else
		return PROMPT_IGNORED;
	return PROMPT_CHANGED;
}

void prompt_draw(const char *label, const char *text, bool wrong, const char *hint)
{
	struct pen pen = pen_at(LINES - 1, 0);

	pen_format(&pen, ROLE_KEY_LABEL, " %s ", label);
	pen_text(&pen, ROLE_PLAIN, " ");
	while (*text && text_width(text) >= pen.end - pen.x)
		text = g_utf8_find_next_char(text, NULL);
	pen_text(&pen, wrong ? ROLE_BAD : ROLE_STRONG, text);
	pen_text(&pen, ROLE_SELECTED, " ");
	if (pen.x + 2 + text_width(hint) <= pen.end)
		pen_cell(&pen, ROLE_FAINT, hint, pen.x - pen.end);
}

void notice_draw(const char *text, bool failure)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *flat = g_strdelimit(g_strdup(text), "\n", ' ');
	int count;

	text_wrap(lines, flat, COLS - 2);
	count = MIN((int)lines->len, LINES - 2);
	for (int i = 0; i < count; i++) {
		struct pen pen = pen_at(LINES - 1 - count + i, 0);

		pen.force = failure ? ROLE_MATCH : ROLE_SORTED;
		pen_text(&pen, ROLE_PLAIN, " ");
		pen_cell(&pen, ROLE_PLAIN, lines->pdata[i], COLS - 1);
	}
}
