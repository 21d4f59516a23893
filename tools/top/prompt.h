/* SPDX-License-Identifier: MIT */
/* The bottom of the screen: the key bar, a line being typed, or a notice. */
#ifndef TOOLS_TOP_PROMPT_H
#define TOOLS_TOP_PROMPT_H

#include "tools/top/draw.h"

struct key_label {
	const char *name, *label;
	int key;
	int priority; /* when room is short, the highest goes first */
};

enum prompt_result {
	PROMPT_IGNORED,
	PROMPT_CHANGED,
	PROMPT_ACCEPTED,
	PROMPT_CANCELLED,
};

void key_bar_draw(const struct key_label *labels, size_t count);

enum prompt_result prompt_edit(GString *text, const struct input *input);
void prompt_draw(const char *label, const char *text, bool wrong, const char *hint);

/* Over the lines above the key bar. */
void notice_draw(const char *text, bool failure);

#endif
