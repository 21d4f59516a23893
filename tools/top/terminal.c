// SPDX-License-Identifier: MIT
#include "tools/top/terminal.h"
#include "tools/top/draw.h"
#include "tools/top/signals.h"
#include "tools/util/message.h"

#include <termios.h>
#include <unistd.h>

/* Long enough for an escape sequence to arrive whole, short enough for Esc to feel immediate. */
#define ESCAPE_DELAY_MS 15

static SCREEN *screen;
static FILE *keyboard;
static int keyboard_fd = -1;
static struct termios shell_modes;
static char farewell[256];
static MEVENT mouse_events[16];
static size_t nr_mouse_events;

/* Runs in a signal handler, where curses cannot be called. */
static void restore_after_crash(void)
{
	if (!screen)
		return;
	tcsetattr(keyboard_fd, TCSANOW, &shell_modes);
	if (write(STDOUT_FILENO, farewell, strlen(farewell)) < 0)
		return;
}

static void compose_farewell(bool mouse)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };

	g_strlcpy(farewell, mouse ? "\033[?1006;1000l" : "", sizeof(farewell));
	for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++) {
		const char *sequence = tigetstr(capabilities[i]);

		if (sequence && !strstr(sequence, "$<"))
			g_strlcat(farewell, sequence, sizeof(farewell));
	}
}

static void give_back(void)
{
	endwin();
}

static void take_again(void)
{
	refresh();
}

bool terminal_open(GError **error)
{
	const char *type = g_getenv("TERM");

	/* Standard input may be meant for the program. */
	keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!keyboard)
		return fail(error, "there is no terminal to read keys from; -b prints plain text");
	keyboard_fd = fileno(keyboard);
	tcgetattr(keyboard_fd, &shell_modes);

	signals_on_stop(give_back, take_again);
	screen = newterm(NULL, stdout, keyboard);
	if (!screen || !tigetstr("cup")) {
		terminal_close();
		return fail(error, "cannot draw on a terminal of type '%s'; set TERM, or use -b",
			    type ? type : "");
	}
	cbreak();
	noecho();
	nonl();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	mouseinterval(0);
	compose_farewell(mousemask(
		BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL));
	signals_on_crash(restore_after_crash);
	draw_set_up();
	return true;
}

void terminal_close(void)
{
	if (!screen)
		return;
	endwin();
	delscreen(g_steal_pointer(&screen));
}

bool terminal_wait(const int *fds, int count, int timeout_ms)
{
	struct pollfd all[4] = { { .fd = keyboard_fd, .events = POLLIN } };

	for (int i = 0; i < count; i++)
		all[i + 1] = (struct pollfd){ .fd = fds[i], .events = POLLIN };
	return signals_poll(all, count + 1, timeout_ms) &&
	       !(all[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

/* Reports that came together make one KEY_MOUSE, and getmouse() gives the newest first. */
static void collect_mouse(void)
{
	while (nr_mouse_events < G_N_ELEMENTS(mouse_events) &&
	       getmouse(&mouse_events[nr_mouse_events]) == OK)
		nr_mouse_events++;
}

static void take_mouse(struct input *input)
{
	const MEVENT *event = &mouse_events[--nr_mouse_events];

	*input = (struct input){ .y = event->y, .x = event->x };
	if (event->bstate & BUTTON4_PRESSED)
		input->key = KEY_WHEEL_UP;
	else if (event->bstate & BUTTON5_PRESSED)
		input->key = KEY_WHEEL_DOWN;
	else if (event->bstate & BUTTON1_PRESSED)
		input->key = KEY_CLICK;
}

/* A key that curses does not know arrives as Esc and letters, which must not pass for commands. */
static bool skip_unknown_sequence(void)
{
	wint_t code;
	int kind = get_wch(&code);

	if (kind == KEY_CODE_YES)
		ungetch(code);
	else if (kind == OK && code != '[' && code != 'O')
		unget_wch(code);
	if (kind != OK || (code != '[' && code != 'O'))
		return false;
	while (get_wch(&code) == OK && (code < '@' || code == '['))
		continue;
	return true;
}

bool terminal_read(struct input *input)
{
	wint_t code;
	int kind;

	if (nr_mouse_events) {
		take_mouse(input);
		return true;
	}
	kind = get_wch(&code);
	if (kind == ERR)
		return false;
	*input = (struct input){ .key = code };
	if (kind == KEY_CODE_YES && code == KEY_MOUSE) {
		input->key = 0;
		collect_mouse();
	} else if (kind == KEY_CODE_YES) {
		input->key = code == KEY_ENTER ? '\n' : (int)code;
	} else if (code == KEY_ESCAPE && skip_unknown_sequence()) {
		input->key = 0;
	} else if (code == '\r') {
		input->key = '\n';
	} else if (code == 127 || code == '\b') {
		input->key = KEY_BACKSPACE;
	} else if (g_unichar_isprint(code)) {
		input->character = code;
		input->key = code < 127 ? (int)code : KEY_TEXT;
	}
	return true;
}
