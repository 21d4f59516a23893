/* SPDX-License-Identifier: MIT */
/* The state of the full-screen view, and the screens that share it. */
#ifndef TOOLS_TOP_TOP_H
#define TOOLS_TOP_TOP_H

#include "tools/top/prompt.h"
#include "tools/top/table.h"
#include "tools/top/subject.h"

struct top;

/* What clicks stand for. Each comes with an argument. */
enum {
	KEY_PICK_LINE = KEY_OWN,
	KEY_PICK_FOLD,
	KEY_PICK_FIELD,
};

/**
 * struct screen - one thing that can fill the space between the header and the key bar
 * @build:	brings it up to date with the frame and the settings; may be NULL
 * @key:	returns false for a key that it has no use for
 * @selected:	the row that Enter and the probe key apply to, or NULL; may be NULL
 * @search:	moves to a match: the next by @step, or with 0 the first; may be NULL
 */
struct screen {
	void (*build)(struct top *top);
	void (*draw)(struct top *top, struct area area);
	bool (*key)(struct top *top, int key, int argument);
	const struct view_row *(*selected)(struct top *top);
	bool (*search)(struct top *top, int step);
};

enum tab {
	TAB_FUNCTIONS = TABLE_FUNCTIONS,
	TAB_TREE = TABLE_TREE,
	TAB_BOTTOM_UP = TABLE_BOTTOM_UP,
	TAB_THREADS = TABLE_THREADS,
	TAB_FLAME = TABLE_KINDS,
	TAB_NOTES,
	TAB_OUTPUT,
	TABS
};

enum asking {
	ASKING_NOTHING,
	ASKING_SEARCH,
	ASKING_FILTER,
	ASKING_FILE,
	ASKING_REPLACE,
	ASKING_INPUT,
};

struct top {
	struct subject *subject;
	const struct top_options *options;
	struct feed *feed;
	struct figures figures;
	struct wish wish;
	char *only_name; /* of the thread or process in the wish */

	const struct screen *detail_screen; /* over the tab, or NULL */
	const struct screen *overlay;	    /* over both, or NULL */
	struct table tables[TABLE_KINDS];
	struct flame *flame;
	struct detail *detail;
	struct cursor page; /* of the help, a menu, the notes or the output */

	GString *answer;
	char **search, **filter;
	char *filter_text;
	char *notice;
	int64_t notice_until_us; /* 0: until the next key */

	enum tab tab;
	enum asking asking;
	bool outdated; /* the screen needs building again */
	bool not_found, notice_failed, quit;
};

extern const struct screen table_screen, flame_screen, detail_screen;
extern const struct screen help_screen, notes_screen, output_screen, sort_screen, columns_screen;

/* Runs until the user quits or a signal arrives. The terminal must be open. */
bool top_run(struct subject *subject, const struct top_options *options, GError **error);

/* The screen in front, up to date. */
const struct screen *top_screen(struct top *top);

/* The table of the current tab, or NULL. */
struct table *top_table(struct top *top);

void top_notice(struct top *top, bool failed, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Passes on a change to top->wish or to the order of functions. */
void top_wish(struct top *top);

/* Shows one thread or process only, or with NULL all of them again. */
void top_show_only(struct top *top, const struct view_row *row);

/* Returns the space that is left. */
struct area header_draw(struct top *top);

void input_handle(struct top *top, const struct input *input);
void input_draw(struct top *top);
void input_ask(struct top *top, enum asking asking, const char *text);

struct flame *flame_new(void);
void flame_free(struct flame *flame);

void detail_open(struct top *top, const struct view_row *row);

#endif
