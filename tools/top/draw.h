/* SPDX-License-Identifier: MIT */
/* Putting text on the screen. Nothing gets there any other way, so nothing harmful does. */
#ifndef TOOLS_TOP_DRAW_H
#define TOOLS_TOP_DRAW_H

#include "tools/top/terminal.h"

#define FLAME_SHADES 8

enum role {
	ROLE_PLAIN,
	ROLE_STRONG,
	ROLE_FAINT,
	ROLE_ACCENT,
	ROLE_GOOD,
	ROLE_WARNING,
	ROLE_BAD,
	ROLE_HEADING,
	ROLE_SORTED,
	ROLE_SUBHEADING,
	ROLE_SECTION,
	ROLE_SELECTED,
	ROLE_TAB,
	ROLE_KEY_LABEL,
	ROLE_MATCH,
	ROLE_FLAME_CALLER,
	ROLE_FLAME_KERNEL,
	ROLE_FLAME,
	ROLES = ROLE_FLAME + FLAME_SHADES
};

struct glyphs {
	const char *ellipsis, *rule, *up, *down, *open, *closed, *branch, *last_branch, *trunk;
	const char *live, *recursion, *marker, *dot, *divider, *tick;
	const char *rising[9];	/* eighths of a cell, from the bottom */
	const char *growing[3]; /* halves, from the left */
	const char *spark[9];
};

/* Those that the locale can show. */
const struct glyphs *glyphs(void);

/* Whole lines of the screen. */
struct area {
	int y, height;
};

/* Writes along one line, and drops what would pass @end. */
struct pen {
	int y, x, end;
	enum role force; /* unless ROLE_PLAIN, takes the place of every role */
};

void draw_set_up(void);
bool draw_has_colour(void);

/* Clears the screen and forgets its hotspots; shows what was drawn since. */
void draw_begin(void);
void draw_end(void);

bool text_is_unicode(void);

/* The cells that pen_text() would take. */
int text_width(const char *text);

struct pen pen_at(int y, int x);

/* Text that does not fit ends in an ellipsis. */
void pen_text(struct pen *pen, enum role role, const char *text);
void pen_format(struct pen *pen, enum role role, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Exactly @width cells; a negative one aligns to the right. */
void pen_cell(struct pen *pen, enum role role, const char *text, int width);

/* A function's name in the room that is left. The part that equals @match, if any, stands out. */
void pen_name(struct pen *pen, enum role role, const char *name, const char *match);

/* A command line. If it does not fit, the folder of the program goes first. */
void pen_command(struct pen *pen, enum role role, const char *command);

/* Repeats @glyph up to column @x. */
void pen_fill(struct pen *pen, enum role role, const char *glyph, int x);

/* A bar that fills @fraction of @width cells. */
void pen_bar(struct pen *pen, enum role role, double fraction, int width);

/* Makes a click on what @pen wrote since column @x count as @key, with @argument. */
void pen_hotspot(const struct pen *pen, int x, int key, int argument);

/* The key that a click stands for, or 0. */
int hotspot_find(int y, int x, int *argument);

/* Appends @text to @lines as strings of at most @width cells, broken at spaces where it can be. */
void text_wrap(GPtrArray *lines, const char *text, int width);

#endif
