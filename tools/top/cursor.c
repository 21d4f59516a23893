// SPDX-License-Identifier: MIT
#include "tools/top/cursor.h"
#include "tools/top/terminal.h"

#define WHEEL_LINES 3

void cursor_fit(struct cursor *cursor, int count, int height)
{
	cursor->count = count;
	cursor->height = height = MAX(height, 1);
	cursor->line = CLAMP(cursor->line, 0, MAX(count - 1, 0));
	cursor->first = CLAMP(cursor->first, cursor->line - height + 1, cursor->line);
	cursor->first = CLAMP(cursor->first, 0, MAX(count - height, 0));
}

int cursor_arrow(int key)
{
	static const int arrows[][2] = {
		{ 'h', KEY_LEFT },
		{ 'j', KEY_DOWN },
		{ 'k', KEY_UP },
		{ 'l', KEY_RIGHT },
		{ 'g', KEY_HOME },
		{ 'G', KEY_END },
		{ KEY_CONTROL('f'), KEY_NPAGE },
		{ KEY_CONTROL('b'), KEY_PPAGE },
		{ KEY_CONTROL('n'), KEY_DOWN },
		{ KEY_CONTROL('p'), KEY_UP },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(arrows); i++)
		if (arrows[i][0] == key)
			return arrows[i][1];
	return key;
}

static int distance(const struct cursor *cursor, int key)
{
	switch (key) {
	case KEY_UP:
		return -1;
	case KEY_DOWN:
		return 1;
	case KEY_WHEEL_UP:
		return -WHEEL_LINES;
	case KEY_WHEEL_DOWN:
		return WHEEL_LINES;
	case KEY_CONTROL('u'):
		return -(cursor->height + 1) / 2;
	case KEY_CONTROL('d'):
		return (cursor->height + 1) / 2;
	case KEY_PPAGE:
		return -cursor->height;
	case KEY_NPAGE:
		return cursor->height;
	case KEY_HOME:
		return -cursor->count;
	case KEY_END:
		return cursor->count;
	default:
		return 0;
	}
}

bool cursor_key(struct cursor *cursor, int key)
{
	int lines = distance(cursor, key);

	cursor->line += lines;
	if (key != KEY_UP && key != KEY_DOWN)
		cursor->first += lines;
	cursor_fit(cursor, cursor->count, cursor->height);
	return lines;
}

bool cursor_scroll(struct cursor *cursor, int key)
{
	int lines = distance(cursor, key);

	cursor->line = cursor->first += lines;
	cursor_fit(cursor, cursor->count, cursor->height);
	return lines;
}
