// SPDX-License-Identifier: MIT
/* Keys that mean the same on every screen, and the questions that some of them ask. */
#include "tools/profile/file.h"
#include "tools/top/pattern.h"
#include "tools/top/top.h"

#include <sys/stat.h>

void input_ask(struct top *top, enum asking asking, const char *text)
{
	top->asking = asking;
	top->not_found = false;
	g_string_assign(top->answer, text ? text : "");
}

static void show_tab(struct top *top, enum tab tab)
{
	top->tab = tab;
	top->detail_screen = top->overlay = NULL;
	top->page = (struct cursor){};
	top->outdated = true;
}

static void show_overlay(struct top *top, const struct screen *screen)
{
	top->overlay = top->overlay == screen ? NULL : screen;
	top->page = (struct cursor){ .line = -1 };
}

static int tab_count(const struct top *top)
{
	return top->subject->console ? TABS : TAB_OUTPUT;
}

static void search(struct top *top, int step)
{
	const struct screen *screen = top_screen(top);

	top->not_found = top->search && screen->search && !screen->search(top, step);
}

static void set_search(struct top *top, const char *text)
{
	g_strfreev(top->search);
	top->search = pattern_new(text);
	top->outdated |= top->tab != TAB_FUNCTIONS;
	search(top, 0);
}

static void set_filter(struct top *top, const char *text)
{
	g_strfreev(top->filter);
	g_free(top->filter_text);
	top->filter = pattern_new(text);
	top->filter_text = top->filter ? g_strdup(text) : NULL;
	for (int kind = 0; kind < TABLE_KINDS; kind++)
		top->tables[kind].hold_until_us = 0;
	top->outdated = true;
}

static bool file_exists(const char *path)
{
	struct stat status;

	return !lstat(path, &status);
}

static void ask_for_file(struct top *top)
{
	g_autofree char *path = g_strdup(top->options->output ?: PROFILE_DEFAULT_FILE);

	for (int number = 1; !top->options->output && file_exists(path); number++) {
		g_free(path);
		path = g_strdup_printf("percall.%d.out", number);
	}
	input_ask(top, ASKING_FILE, path);
}

/* Returns what to ask next. */
static enum asking save(struct top *top, bool replace)
{
	g_autofree char *typed = g_strstrip(g_strdup(top->answer->str));
	g_autofree char *path = g_str_has_prefix(typed, "~/")
					? g_build_filename(g_get_home_dir(), typed + 2, NULL)
					: g_strdup(typed);
	struct stat status;

	if (!*path)
		return ASKING_FILE;
	if (!strcmp(path, "-") || (!stat(path, &status) && !S_ISREG(status.st_mode))) {
		top_notice(top, true, "%s is not an ordinary file", path);
		return ASKING_FILE;
	}
	if (file_exists(path) && !replace)
		return ASKING_REPLACE;
	feed_save(top->feed, path);
	return ASKING_NOTHING;
}

/* Returns false if the key is not for the question, which stays open. */
static bool answer(struct top *top, const struct input *input)
{
	enum asking asking = top->asking;
	enum prompt_result result = prompt_edit(top->answer, input);
	const char *text = result == PROMPT_CANCELLED ? NULL : top->answer->str;

	if (result == PROMPT_IGNORED)
		return false;
	if (result != PROMPT_CHANGED)
		top->asking = ASKING_NOTHING;
	else if (asking == ASKING_REPLACE)
		top->asking = ASKING_FILE;

	if (result != PROMPT_ACCEPTED && asking == ASKING_SEARCH)
		set_search(top, text);
	else if (result != PROMPT_ACCEPTED && asking == ASKING_FILTER)
		set_filter(top, text);
	else if (result == PROMPT_ACCEPTED && (asking == ASKING_FILE || asking == ASKING_REPLACE))
		top->asking = save(top, asking == ASKING_REPLACE);
	else if (result == PROMPT_ACCEPTED && asking == ASKING_INPUT &&
		 !console_type(top->subject->console, text))
		top_notice(top, true, "The program is not reading its input");
	return true;
}

/* For what makes sense only while figures still arrive. */
static bool require_live(struct top *top)
{
	if (!top->figures.frame->ended)
		return true;
	top_notice(top, true,
		   top->subject->session ? "The program has ended"
					 : "A saved profile does not change");
	return false;
}

static void drop_mark(struct top *top)
{
	if (top->figures.mark)
		feed_retire(top->feed, g_steal_pointer(&top->figures.mark));
	top->outdated = true;
}

static void toggle_mark(struct top *top)
{
	if (top->figures.mark) {
		drop_mark(top);
		feed_count_from(top->feed, SPAN_INTERVAL);
	} else if (require_live(top)) {
		top->figures.mark = frame_ref(top->figures.frame);
		feed_count_from(top->feed, SPAN_MARK);
		show_tab(top, TAB_FUNCTIONS);
		top_notice(top, false, "Marked. The new columns compare with this moment.");
	}
}

static void toggle_probe(struct top *top)
{
	const struct screen *screen = top_screen(top);
	const struct view_row *row = screen->selected ? screen->selected(top) : NULL;
	struct frame *frame = top->figures.frame;
	const struct profile_function *function = row ? view_function(frame->view, row) : NULL;

	if (function && require_live(top))
		feed_toggle_probe(top->feed, frame->keys[row->id]);
}

static void toggle_wish(struct top *top, bool *choice)
{
	*choice = !*choice;
	for (int kind = 0; kind < TABLE_KINDS; kind++)
		top->tables[kind].hold_until_us = 0;
	top_wish(top);
}

/* Undoes the last thing that narrowed the view. */
static void go_back(struct top *top)
{
	if (top->overlay)
		top->overlay = NULL;
	else if (top->search)
		set_search(top, NULL);
	else if (top->filter)
		set_filter(top, NULL);
	else if (top->wish.only)
		top_show_only(top, NULL);
	else
		show_tab(top, TAB_FUNCTIONS);
}

/* Search, filter and the menus need a list: they lead to one from a screen that has none. */
static void need_list(struct top *top, bool flame_will_do)
{
	if (top_table(top) || (flame_will_do && top->tab == TAB_FLAME))
		show_tab(top, top->tab);
	else
		show_tab(top, TAB_FUNCTIONS);
}

static bool navigation_key(struct top *top, int key)
{
	switch (key) {
	case '1' ... '0' + TABS:
		if (key - '1' < tab_count(top))
			show_tab(top, key - '1');
		break;
	case '\t':
	case KEY_BTAB:
		show_tab(top, (top->tab + (key == '\t' ? 1 : tab_count(top) - 1)) % tab_count(top));
		break;
	case KEY_F(5):
	case 't':
		show_tab(top, top->tab == TAB_TREE ? TAB_FUNCTIONS : TAB_TREE);
		break;
	case 'b':
		show_tab(top, top->tab == TAB_BOTTOM_UP ? TAB_TREE : TAB_BOTTOM_UP);
		break;
	case 'f':
		show_tab(top, TAB_FLAME);
		break;
	case 'H':
		show_tab(top, TAB_THREADS);
		break;
	case KEY_F(1):
	case '?':
		show_overlay(top, &help_screen);
		break;
	case KEY_F(2):
	case 'c':
		need_list(top, false);
		show_overlay(top, &columns_screen);
		break;
	case KEY_F(6):
	case '.':
		need_list(top, false);
		show_overlay(top, &sort_screen);
		break;
	case KEY_ESCAPE:
	case KEY_BACKSPACE:
		go_back(top);
		break;
	default:
		return false;
	}
	return true;
}

static void command_key(struct top *top, int key)
{
	switch (key) {
	case KEY_F(3):
	case '/':
		if (top->asking == ASKING_SEARCH) {
			search(top, 1);
			break;
		}
		need_list(top, true);
		input_ask(top, ASKING_SEARCH, NULL);
		break;
	case 'n':
	case 'N':
		search(top, key == 'n' ? 1 : -1);
		break;
	case KEY_F(4):
	case '\\':
		need_list(top, false);
		input_ask(top, ASKING_FILTER, top->filter_text);
		break;
	case KEY_F(7):
	case 'i':
		if (top->subject->session || require_live(top))
			toggle_wish(top, &top->wish.interval);
		break;
	case KEY_F(8):
	case 'm':
		toggle_mark(top);
		break;
	case KEY_F(9):
	case 's':
		ask_for_file(top);
		break;
	case 'p':
	case 'Z':
		if (top->wish.paused || require_live(top))
			toggle_wish(top, &top->wish.paused);
		break;
	case 'r':
	case 'R':
		if (key == 'r' ? !require_live(top) : !top->subject->session)
			break;
		drop_mark(top);
		feed_count_from(top->feed, key == 'r' ? SPAN_RESET : SPAN_START);
		top->wish.interval = false;
		top_wish(top);
		break;
	case 'd':
		if (top->figures.frame->profile->known_causes)
			toggle_wish(top, &top->wish.undisturbed);
		else
			top_notice(top, true,
				   "This recording cannot tell which calls were disturbed");
		break;
	case 'u':
		top->figures.in_ticks = !top->figures.in_ticks;
		break;
	case 'x':
		toggle_probe(top);
		break;
	case KEY_CONTROL('l'):
		clearok(curscr, true);
		break;
	case KEY_F(10):
	case 'q':
		top->quit = true;
		break;
	default:
		break;
	}
}

void input_handle(struct top *top, const struct input *input)
{
	int key = input->key, argument = 0;

	if (key == KEY_RESIZE || !key)
		return;
	g_clear_pointer(&top->notice, g_free);
	if (top->asking && answer(top, input))
		return;
	key = key == KEY_CLICK ? hotspot_find(input->y, input->x, &argument) : cursor_arrow(key);
	if (!top_screen(top)->key(top, key, argument) && !navigation_key(top, key))
		command_key(top, key);
}

static void draw_key_bar(struct top *top)
{
	bool live = !top->figures.frame->ended;
	const struct key_label back[] = {
		{ "Esc", "Back", KEY_ESCAPE, 0 },
		{ "Enter", top->overlay == &sort_screen ? "Sort" : "Toggle", '\n', 0 },
	};
	const struct key_label main[] = {
		{ "F1", "Help", KEY_F(1), 0 },
		{ "F2", "Columns", KEY_F(2), 8 },
		{ "F3", "Search", KEY_F(3), 2 },
		{ "F4", "Filter", KEY_F(4), 4 },
		{ "F5", top->tab == TAB_TREE ? "List" : "Tree", KEY_F(5), 7 },
		{ "F6", "Sort", KEY_F(6), 1 },
		{ "F7", top->wish.interval ? "All" : "Last", KEY_F(7),
		  top->subject->session ? 5 : 99 },
		{ "F8", top->figures.mark ? "Unmark" : "Mark", KEY_F(8), live ? 6 : 99 },
		{ "F9", "Save", KEY_F(9), 3 },
		{ "F10", "Quit", KEY_F(10), 0 },
		{ "Enter", top->tab == TAB_FLAME && !top->detail_screen ? "Zoom" : "Open", '\n',
		  9 },
		{ "p", top->wish.paused ? "Resume" : "Pause", 'p', live ? 10 : 99 },
	};

	if (top->overlay)
		key_bar_draw(back, top->overlay == &help_screen ? 1 : G_N_ELEMENTS(back));
	else
		key_bar_draw(main, G_N_ELEMENTS(main));
}

void input_draw(struct top *top)
{
	static const char *const texts[][2] = {
		[ASKING_SEARCH] = { "Search", "F3 next  Enter done  Esc cancel" },
		[ASKING_FILTER] = { "Filter", "a|b either  Enter done  Esc clear" },
		[ASKING_FILE] = { "Save as", "Enter save  Esc cancel" },
		[ASKING_REPLACE] = { "Replace?", "It exists. Enter replace  Esc cancel" },
		[ASKING_INPUT] = { "To the program", "Enter send  Esc cancel" },
	};

	if (top->asking)
		prompt_draw(texts[top->asking][0], top->answer->str,
			    top->not_found || top->asking == ASKING_REPLACE, texts[top->asking][1]);
	else
		draw_key_bar(top);
}
