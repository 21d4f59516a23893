// SPDX-License-Identifier: MIT
/*
 * typist TEXT STEP... -- COMMAND...: runs COMMAND on a terminal of 160x50, and prints how many
 * milliseconds pass until TEXT appears. A STEP is a key, whose answer is timed to its last byte; or
 * "+SECONDS", which waits and prints the share of a core and the memory that COMMAND used.
 */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* An answer is over after this much silence. */
#define QUIET_MS 3
#define PATIENCE_MS 20000
#define THINKING_MS 150

static int terminal;
static char output[1 << 16];

static double clock_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static int take_output(int timeout_ms)
{
	struct pollfd ready = { .fd = terminal, .events = POLLIN };
	ssize_t size;

	if (poll(&ready, 1, timeout_ms) < 1)
		return 0;
	size = read(terminal, output, sizeof(output) - 1);
	if (size <= 0) {
		fprintf(stderr, "typist: the command ended: %s\n", output);
		exit(1);
	}
	output[size] = '\0';
	return 1;
}

static void idle(double ms)
{
	double end = clock_ms(CLOCK_MONOTONIC) + ms;

	while (clock_ms(CLOCK_MONOTONIC) < end)
		take_output(end - clock_ms(CLOCK_MONOTONIC) + 1);
}

static void watch(pid_t pid, double seconds)
{
	char path[64], line[128];
	clockid_t cpu;
	double before;
	FILE *status;

	clock_getcpuclockid(pid, &cpu);
	before = clock_ms(cpu);
	idle(seconds * 1e3);
	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	status = fopen(path, "r");
	while (status && fgets(line, sizeof(line), status))
		if (!strncmp(line, "RssAnon:", 8))
			printf("watch %.3f %ld\n", (clock_ms(cpu) - before) / seconds / 10,
			       strtol(line + 8, NULL, 10));
	if (status)
		fclose(status);
}

/* The time that the first thread has run for: on a busy machine, the fairer figure. */
static double run_ms(pid_t pid)
{
	char text[64];
	FILE *file;

	snprintf(text, sizeof(text), "/proc/%d/schedstat", pid);
	file = fopen(text, "r");
	if (!file || !fgets(text, sizeof(text), file))
		exit(1);
	fclose(file);
	return strtod(text, NULL) / 1e6;
}

static void type(pid_t pid, const char *key)
{
	double start, end, ran;

	idle(THINKING_MS);
	ran = run_ms(pid);
	start = clock_ms(CLOCK_MONOTONIC);
	if (write(terminal, key, strlen(key)) < 0 || !take_output(PATIENCE_MS)) {
		fprintf(stderr, "typist: no answer to '%s'\n", key);
		exit(1);
	}
	do
		end = clock_ms(CLOCK_MONOTONIC);
	while (take_output(QUIET_MS));
	printf("key %.2f %.2f %s\n", end - start, run_ms(pid) - ran,
	       *key > ' '     ? key
	       : *key == '\r' ? "Enter"
			      : "Esc");
}

int main(int argc, char **argv)
{
	double start = clock_ms(CLOCK_MONOTONIC);
	int steps = 2;
	pid_t pid;

	while (steps < argc && strcmp(argv[steps], "--") != 0)
		steps++;
	if (steps + 1 >= argc)
		return 2;
	pid = forkpty(&terminal, NULL, NULL, &(struct winsize){ .ws_row = 50, .ws_col = 160 });
	if (!pid) {
		setenv("TERM", "xterm-256color", 1);
		execvp(argv[steps + 1], argv + steps + 1);
		return 127;
	}
	while (!strstr(output, argv[1]))
		if (!take_output(PATIENCE_MS) || clock_ms(CLOCK_MONOTONIC) > start + PATIENCE_MS)
			return 1;
	printf("first %.2f\n", clock_ms(CLOCK_MONOTONIC) - start);
	for (int i = 2; i < steps; i++) {
		if (*argv[i] == '+')
			watch(pid, strtod(argv[i] + 1, NULL));
		else
			type(pid, argv[i]);
	}
	kill(pid, SIGTERM);
	while (read(terminal, output, sizeof(output)) > 0)
		continue;
	return waitpid(pid, NULL, 0) < 0;
}
