// SPDX-License-Identifier: MIT
/* The flame graph, with callers on top. Siblings go by name, so that a live one keeps its shape. */
#include "tools/top/pattern.h"
#include "tools/top/top.h"

#include <math.h>

/* Lines that stay in view above a zoomed box, and below the selected one. */
#define CALLERS_SHOWN 2
#define CALLEES_SHOWN 4

/* A box this wide belongs to the trunk, where there is nothing to see yet. */
#define TRUNK_SHARE 0.9

struct box {
	struct view_row *row;
	uint64_t key;
	int parent; /* a box, or -1 */
	int level, x, width;
	double exact_x, exact_width;
	bool above_zoom;
};

struct flame {
	GArray *zoom;  /* the keys from a root down to the path that fills the width */
	GArray *boxes; /* level by level, from left to right */
	uint64_t selected;
	int columns; /* that the boxes were laid out for */
	struct cursor scroll;
};

struct flame *flame_new(void)
{
	struct flame *flame = g_new0(struct flame, 1);

	flame->zoom = g_array_new(false, false, sizeof(uint64_t));
	flame->boxes = g_array_new(false, false, sizeof(struct box));
	return flame;
}

void flame_free(struct flame *flame)
{
	g_array_unref(flame->zoom);
	g_array_unref(flame->boxes);
	g_free(flame);
}

static struct box *box_at(const struct flame *flame, int index)
{
	return &g_array_index(flame->boxes, struct box, index);
}

static double total(const struct view_row *row)
{
	return row->cost[PROFILE_TICKS].total;
}

static void add_box(struct top *top, int parent, struct view_row *row, double x, double width)
{
	const struct box *above = parent < 0 ? NULL : box_at(top->flame, parent);
	struct box box = {
		.row = row,
		.key = frame_row_key(top->figures.frame, row, above ? above->key : 0),
		.parent = parent,
		.level = above ? above->level + 1 : 0,
		.x = lround(x),
		.width = lround(x + width) - lround(x),
		.exact_x = x,
		.exact_width = width,
	};

	if (box.width > 0)
		g_array_append_val(top->flame->boxes, box);
}

/* Lays the chain down to the zoomed path, as far as this frame has it. */
static void lay_zoom(struct top *top)
{
	struct flame *flame = top->flame;

	add_box(top, -1, top->figures.frame->view->whole, 0, flame->columns);
	for (unsigned int i = 0; i < flame->zoom->len; i++) {
		struct box *box = box_at(flame, i);
		struct view_row *child = box->row->child;

		while (child && frame_row_key(top->figures.frame, child, box->key) !=
					g_array_index(flame->zoom, uint64_t, i))
			child = child->sibling;
		if (!child)
			return;
		box->above_zoom = true;
		add_box(top, i, child, 0, flame->columns);
	}
}

static int compare_names(const void *left, const void *right, void *data)
{
	const struct view_row *a = *(struct view_row *const *)left;
	const struct view_row *b = *(struct view_row *const *)right;
	const struct profile *profile = data;

	return strcmp(profile->functions[a->id].name, profile->functions[b->id].name);
}

static void lay_children(struct top *top, int index)
{
	const struct box box = *box_at(top->flame, index);
	double scale = box.exact_width / total(box.row), x = box.exact_x;
	g_autoptr(GPtrArray) children = g_ptr_array_new();

	for (struct view_row *child = box.row->child; child; child = child->sibling)
		if (total(child) * scale >= 0.5)
			g_ptr_array_add(children, child);
	g_ptr_array_sort_with_data(children, compare_names, top->figures.frame->profile);
	for (unsigned int i = 0; i < children->len; i++) {
		double width = total(children->pdata[i]) * scale;

		add_box(top, index, children->pdata[i], x, width);
		x += width;
	}
}

static void build(struct top *top)
{
	struct flame *flame = top->flame;

	flame->columns = MAX(COLS, 1);
	g_array_set_size(flame->boxes, 0);
	lay_zoom(top);
	for (unsigned int i = flame->boxes->len - 1; i < flame->boxes->len; i++)
		lay_children(top, i);
}

/* The selected box, or else the zoomed one. Until the user chooses, it is the end of the trunk. */
static int selection(const struct flame *flame)
{
	int zoomed = 0;

	for (unsigned int i = 0; i < flame->boxes->len; i++) {
		if (box_at(flame, i)->key == flame->selected)
			return i;
		zoomed += box_at(flame, i)->above_zoom;
		if (!flame->selected && box_at(flame, i)->width >= TRUNK_SHARE * flame->columns)
			zoomed = i;
	}
	return zoomed;
}

static enum role box_role(struct top *top, const struct box *box, enum role neighbour)
{
	const struct frame *frame = top->figures.frame;
	const struct profile_function *function = view_function(frame->view, box->row);
	enum role role;

	if (function && top->search && pattern_matches(top->search, function->name))
		return ROLE_MATCH;
	if (!function || box->above_zoom)
		return ROLE_FLAME_CALLER;
	if (function->flags & FUNCTION_KERNEL)
		return ROLE_FLAME_KERNEL;
	role = ROLE_FLAME + (frame->keys[box->row->id] >> 32) % FLAME_SHADES;
	return role == neighbour ? ROLE_FLAME + (role - ROLE_FLAME + 1) % FLAME_SHADES : role;
}

static const char *box_name(struct top *top, const struct box *box)
{
	const struct profile_function *function = view_function(top->figures.frame->view, box->row);

	return function ? function->name : "all";
}

static void draw_box(struct top *top, int index, int y, enum role role)
{
	const struct box *box = box_at(top->flame, index);
	struct pen pen = pen_at(y, box->x);

	pen.end = box->x + box->width;
	pen_text(&pen, role, draw_has_colour() ? glyphs()->divider : "[");
	if (box->width > 3)
		pen_name(&pen, role, box_name(top, box), NULL);
	pen_fill(&pen, role, draw_has_colour() ? " " : ".", pen.end);
	pen_hotspot(&pen, box->x, KEY_PICK_LINE, index);
}

static void draw_figures(struct top *top, const struct box *box, int y)
{
	static const char *const names[] = { "total%", "total", "self%", "calls", "mean" };
	struct view *view = top->figures.frame->view;
	struct pen pen = pen_at(y, 0);

	pen.end = MAX(COLS - 64, COLS / 2);
	pen_name(&pen, ROLE_STRONG, box_name(top, box), NULL);
	pen.end = COLS;
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		const struct column *column = column_find(view, names[i], NULL);
		char buffer[UNIT_TEXT_SIZE];
		const char *text;

		if (isnan(column_value(view, column, box->row)) ||
		    (!box->level && !strcmp(names[i], "self%")))
			continue;
		text = column_text(view, column, box->row, top->figures.in_ticks, buffer);
		if (pen.x + (int)(strlen(names[i]) + strlen(text)) + 3 > COLS - 2)
			return;
		pen_format(&pen, ROLE_FAINT, "  %s ", names[i]);
		pen_text(&pen, ROLE_PLAIN, text);
	}
}

static void scroll_to(struct flame *flame, int level, int height)
{
	struct cursor *scroll = &flame->scroll;

	scroll->line = level;
	scroll->first = flame->selected ? MAX(scroll->first, level + CALLEES_SHOWN + 1 - height)
					: level - CALLERS_SHOWN;
	cursor_fit(scroll, box_at(flame, flame->boxes->len - 1)->level + 1, height);
}

/* Says that the graph goes on above or below the screen. */
static void draw_arrows(const struct cursor *scroll, int y)
{
	struct pen pen = pen_at(y, COLS - 2);

	pen_text(&pen, ROLE_ACCENT, scroll->first ? glyphs()->up : " ");
	pen_text(&pen, ROLE_ACCENT,
		 scroll->first + scroll->height < scroll->count ? glyphs()->down : " ");
}

static void draw(struct top *top, struct area area)
{
	struct flame *flame = top->flame;
	enum role role = ROLE_PLAIN;
	int selected;

	if (flame->columns != COLS)
		build(top);
	selected = selection(flame);
	draw_figures(top, box_at(flame, selected), area.y);
	scroll_to(flame, box_at(flame, selected)->level, area.height - 1);
	draw_arrows(&flame->scroll, area.y);
	for (int i = 0; i < (int)flame->boxes->len; i++) {
		int line = box_at(flame, i)->level - flame->scroll.first;

		role = box_role(top, box_at(flame, i), role);
		if (line >= 0 && line < area.height - 1)
			draw_box(top, i, area.y + 1 + line, i == selected ? ROLE_SELECTED : role);
	}
}

static int widest_child(const struct flame *flame, int index)
{
	int best = index;

	for (int i = index + 1; i < (int)flame->boxes->len; i++)
		if (box_at(flame, i)->parent == index &&
		    (best == index ||
		     box_at(flame, i)->exact_width > box_at(flame, best)->exact_width))
			best = i;
	return best;
}

/* The box that @key leads to from box @index, or -1 if it is no key for moving. */
static int move_from(const struct flame *flame, int index, int key)
{
	int next = index + (key == KEY_LEFT ? -1 : 1);

	switch (key) {
	case KEY_UP:
	case KEY_WHEEL_UP:
		return MAX(box_at(flame, index)->parent, 0);
	case KEY_DOWN:
	case KEY_WHEEL_DOWN:
		return widest_child(flame, index);
	case KEY_PPAGE:
	case KEY_NPAGE:
		for (int i = 0; i < flame->scroll.height; i++)
			index = key == KEY_NPAGE ? widest_child(flame, index)
						 : MAX(box_at(flame, index)->parent, 0);
		return index;
	case KEY_HOME:
		return 0;
	case KEY_END:
		while ((next = widest_child(flame, index)) != index)
			index = next;
		return index;
	case KEY_LEFT:
	case KEY_RIGHT:
		if (next < 0 || next >= (int)flame->boxes->len ||
		    box_at(flame, next)->level != box_at(flame, index)->level)
			return index;
		return next;
	default:
		return -1;
	}
}

static void zoom(struct top *top, int index)
{
	struct flame *flame = top->flame;
	const struct box *box = box_at(flame, index);

	flame->scroll.first = box->level - CALLERS_SHOWN;
	flame->selected = flame->selected ?: box->key;
	g_array_set_size(flame->zoom, box->level);
	for (; box->parent >= 0; box = box_at(flame, box->parent))
		g_array_index(flame->zoom, uint64_t, box->level - 1) = box->key;
	top->outdated = true;
}

static bool handle_key(struct top *top, int key, int argument)
{
	struct flame *flame = top->flame;
	int index = selection(flame), moved = move_from(flame, index, key);
	const struct box *box = box_at(flame, index);
	bool zoomed = box->level == (int)flame->zoom->len;

	if (key == KEY_PICK_LINE && argument != index)
		moved = MIN(argument, (int)flame->boxes->len - 1);
	else if (key == KEY_PICK_LINE)
		key = '\n';

	if (moved >= 0)
		flame->selected = box_at(flame, moved)->key;
	else if ((key == 'o' || (key == '\n' && zoomed)) && box->level)
		detail_open(top, box->row);
	else if (key == '\n' || key == '+' || key == '=' || key == ' ')
		zoom(top, index);
	else if ((key == '-' || key == KEY_BACKSPACE) && flame->zoom->len)
		zoom(top, MIN(flame->zoom->len, flame->boxes->len) - 1);
	else if (key == KEY_ESCAPE && flame->zoom->len && !top->search)
		zoom(top, 0);
	else
		return false;
	return true;
}

static const struct view_row *selected(struct top *top)
{
	return box_at(top->flame, selection(top->flame))->row;
}

static bool search(struct top *top, int step)
{
	struct flame *flame = top->flame;
	int count = flame->boxes->len, from = step ? selection(flame) + step : 0;

	for (int i = 0; i < count; i++) {
		const struct box *box = box_at(flame, (from + count + (step < 0 ? -i : i)) % count);

		if (box->level && pattern_matches(top->search, box_name(top, box))) {
			flame->selected = box->key;
			return true;
		}
	}
	return false;
}

const struct screen flame_screen = {
	.build = build,
	.draw = draw,
	.key = handle_key,
	.selected = selected,
	.search = search,
};
