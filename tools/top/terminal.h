/* SPDX-License-Identifier: MIT */
/* The terminal: taking it over, waiting for keys, and giving it back whatever happens. */
#ifndef TOOLS_TOP_TERMINAL_H
#define TOOLS_TOP_TERMINAL_H

#include <curses.h>
#include <glib.h>
#include <poll.h>

#define KEY_CONTROL(letter) ((letter) & 0x1f)
#define KEY_ESCAPE 27

/* Keys of our own, past those of curses. */
enum {
	KEY_TEXT = KEY_MAX + 1, /* a character outside ASCII */
	KEY_CLICK,
	KEY_WHEEL_UP,
	KEY_WHEEL_DOWN,
	KEY_OWN, /* the first that is free for other uses */
};

/* Enter always reads '\n', and backspace KEY_BACKSPACE. */
struct input {
	int key;
	gunichar character; /* what the key types, or 0 */
	int y, x;	    /* of a click */
};

bool terminal_open(GError **error);

/* Does nothing unless the terminal is open. */
void terminal_close(void);

/* Waits for a key, a signal or one of @count (at most 3) descriptors. False once it is time to go.
 */
bool terminal_wait(const int *fds, int count, int timeout_ms);

/* The next key, if one is there. */
bool terminal_read(struct input *input);

#endif
