// SPDX-License-Identifier: MIT
#include "tools/top/draw.h"
#include "tools/util/message.h"
#include "tools/view/name.h"

#include <langinfo.h>
#include <math.h>
#include <wchar.h>

/*
 * Text on the terminal's own background is in middle tones, which read on black and on white.
 * Wherever the background is set, so is the foreground.
 */
static const struct style {
	short rich[2], basic[2]; /* foreground and background, with 256 colours and with 8 */
	attr_t always, without_colour;
} styles[ROLES] = {
	[ROLE_PLAIN] = { { -1, -1 }, { -1, -1 }, 0, 0 },
	[ROLE_STRONG] = { { -1, -1 }, { -1, -1 }, A_BOLD, 0 },
	[ROLE_FAINT] = { { 244, -1 }, { -1, -1 }, 0, 0 },
	[ROLE_ACCENT] = { { 32, -1 }, { COLOR_CYAN, -1 }, 0, 0 },
	[ROLE_GOOD] = { { 35, -1 }, { COLOR_GREEN, -1 }, 0, 0 },
	[ROLE_WARNING] = { { 172, -1 }, { COLOR_MAGENTA, -1 }, 0, 0 },
	[ROLE_BAD] = { { 167, -1 }, { COLOR_RED, -1 }, A_BOLD, 0 },
	[ROLE_HEADING] = { { 16, 72 }, { COLOR_BLACK, COLOR_GREEN }, 0, A_UNDERLINE },
	[ROLE_SORTED] = { { 16, 158 }, { COLOR_BLACK, COLOR_CYAN }, 0, A_UNDERLINE | A_BOLD },
	[ROLE_SUBHEADING] = { { 244, -1 }, { -1, -1 }, A_UNDERLINE, 0 },
	[ROLE_SECTION] = { { 35, -1 }, { COLOR_GREEN, -1 }, A_UNDERLINE | A_BOLD, 0 },
	[ROLE_SELECTED] = { { 16, 117 }, { COLOR_BLACK, COLOR_CYAN }, 0, A_REVERSE },
	[ROLE_TAB] = { { 231, 24 }, { COLOR_BLACK, COLOR_CYAN }, 0, A_REVERSE },
	[ROLE_KEY_LABEL] = { { 231, 24 }, { COLOR_BLACK, COLOR_CYAN }, 0, A_REVERSE },
	[ROLE_MATCH] = { { 16, 213 }, { COLOR_WHITE, COLOR_MAGENTA }, 0, A_UNDERLINE | A_BOLD },
	[ROLE_FLAME_CALLER] = { { 16, 248 }, { COLOR_BLACK, COLOR_WHITE }, 0, 0 },
	[ROLE_FLAME_KERNEL] = { { 16, 108 }, { COLOR_BLACK, COLOR_GREEN }, 0, 0 },
	[ROLE_FLAME] = { { 16, 209 }, { COLOR_BLACK, COLOR_RED }, 0, 0 },
	{ { 16, 215 }, { COLOR_BLACK, COLOR_YELLOW }, 0, 0 },
	{ { 16, 221 }, { COLOR_BLACK, COLOR_RED }, 0, 0 },
	{ { 16, 173 }, { COLOR_BLACK, COLOR_YELLOW }, 0, 0 },
	{ { 16, 216 }, { COLOR_BLACK, COLOR_RED }, 0, 0 },
	{ { 16, 179 }, { COLOR_BLACK, COLOR_YELLOW }, 0, 0 },
	{ { 16, 222 }, { COLOR_BLACK, COLOR_RED }, 0, 0 },
	{ { 16, 214 }, { COLOR_BLACK, COLOR_YELLOW }, 0, 0 },
};

static const struct glyphs unicode = {
	.ellipsis = "…",
	.rule = "─",
	.up = "▲",
	.down = "▼",
	.open = "▾",
	.closed = "▸",
	.branch = "├",
	.last_branch = "└",
	.trunk = "│",
	.live = "●",
	.recursion = "↺",
	.marker = "▲",
	.dot = "·",
	.divider = "▏",
	.tick = "┬",
	.rising = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	.growing = { " ", "╸", "━" },
	.spark = { " ", "▁", "▁", "▂", "▃", "▃", "▄", "▅", "▆" },
};

static const struct glyphs ascii = {
	.ellipsis = "~",
	.rule = "-",
	.up = "^",
	.down = "v",
	.open = "-",
	.closed = "+",
	.branch = "|",
	.last_branch = "`",
	.trunk = "|",
	.live = "*",
	.recursion = "@",
	.marker = "^",
	.dot = "-",
	.divider = "|",
	.tick = "+",
	.rising = { " ", ".", ".", ".", ":", ":", ":", "#", "#" },
	.growing = { " ", "-", "=" },
	.spark = { " ", "_", ".", ",", "-", "=", "+", "*", "#" },
};

struct hotspot {
	int y, x, end, key, argument;
};

static attr_t attributes[ROLES];
static GArray *hotspots;
static bool coloured;

const struct glyphs *glyphs(void)
{
	static const struct glyphs *chosen;

	if (!chosen)
		chosen = strcmp(nl_langinfo(CODESET), "UTF-8") ? &ascii : &unicode;
	return chosen;
}

void draw_set_up(void)
{
	coloured = !colour_is_refused() && has_colors() && start_color() == OK &&
		   use_default_colors() == OK;
	for (int role = 0; role < ROLES; role++) {
		const struct style *style = &styles[role];
		/* With direct colour, the numbers past 7 are not those of the palette. */
		const short *pair = COLORS == 256 ? style->rich : style->basic;

		attributes[role] = style->always;
		if (coloured && role && init_pair(role, pair[0], pair[1]) == OK)
			attributes[role] |= COLOR_PAIR(role);
		else
			attributes[role] |= style->without_colour;
	}
	if (!hotspots)
		hotspots = g_array_new(false, false, sizeof(struct hotspot));
}

bool draw_has_colour(void)
{
	return coloured;
}

void draw_begin(void)
{
	erase();
	g_array_set_size(hotspots, 0);
}

void draw_end(void)
{
	refresh();
}

/* Steps over one character of *@text, and returns what to show for it. */
static wchar_t next_character(const char **text, int *width)
{
	gunichar c = (unsigned char)**text;

	*width = 1;
	if (c < 0x80) {
		++*text;
		return c >= ' ' && c != 127 ? (wchar_t)c : L'?';
	}
	c = g_utf8_get_char_validated(*text, -1);
	if (!g_unichar_validate(c)) {
		++*text;
		return L'?';
	}
	*text = g_utf8_next_char(*text);
	if (glyphs() == &ascii || !g_unichar_isprint(c) || wcwidth(c) < 0)
		return L'?';
	*width = wcwidth(c);
	return c;
}

int text_width(const char *text)
{
	int total = 0, width;

	while (*text) {
		next_character(&text, &width);
		total += width;
	}
	return total;
}

struct pen pen_at(int y, int x)
{
	return (struct pen){ .y = y, .x = x, .end = COLS };
}

/* Returns false if some of @text did not fit before column @end. */
static bool put(struct pen *pen, const char *text, int end)
{
	while (*text) {
		int width;
		wchar_t c = next_character(&text, &width);

		if (pen->x + width > end)
			return false;
		mvaddnwstr(pen->y, pen->x, &c, 1);
		pen->x += width;
	}
	return true;
}

void pen_text(struct pen *pen, enum role role, const char *text)
{
	attrset(attributes[pen->force ? pen->force : role]);
	if (pen->x + text_width(text) <= pen->end) {
		put(pen, text, pen->end);
	} else {
		put(pen, text, pen->end - 1);
		put(pen, glyphs()->ellipsis, pen->end);
	}
}

void pen_format(struct pen *pen, enum role role, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	pen_text(pen, role, text);
}

void pen_fill(struct pen *pen, enum role role, const char *glyph, int x)
{
	attrset(attributes[pen->force ? pen->force : role]);
	while (put(pen, glyph, MIN(x, pen->end)))
		continue;
}

void pen_cell(struct pen *pen, enum role role, const char *text, int width)
{
	int end = pen->end;

	pen->end = MIN(end, pen->x + ABS(width));
	if (width < 0)
		pen_fill(pen, role, " ", pen->end - text_width(text));
	pen_text(pen, role, text);
	pen_fill(pen, role, " ", pen->end);
	pen->end = end;
}

void pen_name(struct pen *pen, enum role role, const char *name, const char *match)
{
	g_autofree char *fitted = NULL;
	g_autofree char *before = NULL;
	g_autofree char *found = NULL;
	const char *at;

	if (pen->x >= pen->end)
		return;
	fitted = name_fit(name, pen->end - pen->x);
	at = match && *match ? strcasestr(fitted, match) : NULL;
	if (!at) {
		pen_text(pen, role, fitted);
		return;
	}
	before = g_strndup(fitted, at - fitted);
	found = g_strndup(at, strlen(match));
	pen_text(pen, role, before);
	pen_text(pen, ROLE_MATCH, found);
	pen_text(pen, role, at + strlen(match));
}

void pen_command(struct pen *pen, enum role role, const char *command)
{
	const char *slash = memrchr(command, '/', strcspn(command, " "));

	pen_text(pen, role, slash && pen->x + text_width(command) > pen->end ? slash + 1 : command);
}

void pen_bar(struct pen *pen, enum role role, double fraction, int width)
{
	int halves = fraction > 0 ? lround(MIN(fraction, 1) * width * 2) : 0;

	for (int i = 0; i < width && pen->x < pen->end; i++, halves -= 2)
		pen_text(pen, role, glyphs()->growing[CLAMP(halves, 0, 2)]);
}

void pen_hotspot(const struct pen *pen, int x, int key, int argument)
{
	struct hotspot hotspot = { pen->y, x, pen->x, key, argument };

	g_array_append_val(hotspots, hotspot);
}

int hotspot_find(int y, int x, int *argument)
{
	/* What was drawn last lies on top. */
	for (unsigned int i = hotspots->len; i--;) {
		const struct hotspot *hotspot = &g_array_index(hotspots, struct hotspot, i);

		if (hotspot->y == y && x >= hotspot->x && x < hotspot->end) {
			*argument = hotspot->argument;
			return hotspot->key;
		}
	}
	return 0;
}

void text_wrap(GPtrArray *lines, const char *text, int width)
{
	do {
		const char *end = text, *space = NULL;
		int used = 0;

		while (*end) {
			const char *next = end;
			int cells;

			if (next_character(&next, &cells) == L' ')
				space = end;
			used += cells;
			if (used > width && end != text)
				break;
			end = next;
		}
		if (*end && space && space != text)
			end = space;
		g_ptr_array_add(lines, g_strndup(text, end - text));
		text = end + (*end == ' ');
	} while (*text);
}

bool text_is_unicode(void)
{
	return glyphs() == &unicode;
}
