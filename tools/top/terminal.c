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

bool terminal_open(GError **error)
{
	const char *type = g_getenv("TERM");

	/* Standard input may be meant for the program. */
	keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!keyboard)
		return fail(error, "there is no terminal to read keys from; -b prints plain text");
	keyboard_fd = fileno(keyboard);
	tcgetattr(keyboard_fd, &shell_modes);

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

static int read_mouse(struct input *input)
{
	MEVENT event;

	if (getmouse(&event) != OK)
		return 0;
	input->y = event.y;
	input->x = event.x;
	if (event.bstate & BUTTON4_PRESSED)
		return KEY_WHEEL_UP;
	if (event.bstate & BUTTON5_PRESSED)
		return KEY_WHEEL_DOWN;
	return event.bstate & BUTTON1_PRESSED ? KEY_CLICK : 0;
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
	int kind = get_wch(&code);

	if (kind == ERR)
		return false;
	*input = (struct input){ .key = code };
	if (kind == KEY_CODE_YES) {
		if (code == KEY_MOUSE)
			input->key = read_mouse(input);
		else if (code == KEY_ENTER)
			input->key = '\n';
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
