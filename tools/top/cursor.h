/* SPDX-License-Identifier: MIT */
/* The selected line of a list, and the part of the list that is on the screen. */
#ifndef TOOLS_TOP_CURSOR_H
#define TOOLS_TOP_CURSOR_H

#include <stdbool.h>

struct cursor {
	int line, first;
	int count, height; /* as of the last cursor_fit() */
};

/* Brings the cursor inside @count lines, and scrolls so that it shows in @height of them. */
void cursor_fit(struct cursor *cursor, int count, int height);

/* The arrow that a vi key stands for; any other key as it is. */
int cursor_arrow(int key);

/* Follows a key that moves up or down, and returns false for any other. */
bool cursor_key(struct cursor *cursor, int key);

/* The same for a page that has no selected line. */
bool cursor_scroll(struct cursor *cursor, int key);

#endif
