// SPDX-License-Identifier: MIT
/*
 * hold PERCALL INPUT OUTPUT_SIZE COMMAND...
 *
 * Runs a filter on the file INPUT, with "PERCALL attach" measuring the middle of its work. Its
 * pipes hold the program, so that no timing decides this. It gets a third of its input before
 * percall attaches and the rest afterwards, and cannot write the last of its output until percall
 * has detached. OUTPUT_SIZE is the number of bytes that it is expected to write.
 *
 * The output and the status are passed on. The profile goes to "attach.profile", and what percall
 * and this program have to say to "attach.log".
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/util/proc.h"

#define HOLD_FAILED 125
#define STEP_MS 10
#define STEPS_AT_REST 3
#define LOG "attach.log"

/* The program's standard input. It may have the first @allowed bytes for now. */
static struct {
	int fd;
	char *bytes;
	size_t size, allowed, sent;
} input;

/* Its standard output, a pipe of PIPE_BUF bytes. It is read up to @allowed for now. */
static struct {
	int fd;
	size_t allowed, received;
} output = { .allowed = SIZE_MAX };

static pid_t start(char *const argv[], int in, int out, int errors)
{
	pid_t pid = fork();

	if (pid < 0)
		err(HOLD_FAILED, "fork");
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Under Yama, percall may attach although it is not the parent. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	signal(SIGPIPE, SIG_DFL);
	signal(SIGINT, SIG_DFL);
	dup2(in, STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	execvp(argv[0], argv);
	err(HOLD_FAILED, "%s", argv[0]);
}

/* Returns its status as a shell would. */
static int finish(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) < 0)
		err(HOLD_FAILED, "waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void must_live(pid_t pid, const char *who, const char *until)
{
	if (!proc_is_alive(pid))
		errx(HOLD_FAILED, "%s ended with status %d before %s", who, finish(pid), until);
}

static void send_input(void)
{
	ssize_t size = write(input.fd, input.bytes + input.sent, input.allowed - input.sent);

	/* A program need not read to the end. */
	if (size < 0 && errno == EPIPE)
		input.sent = input.size;
	else if (size > 0)
		input.sent += size;
	if (input.sent == input.size) {
		close(input.fd);
		input.fd = -1;
	}
}

static void receive_output(void)
{
	char bytes[PIPE_BUF];
	ssize_t size = read(output.fd, bytes, MIN(sizeof(bytes), output.allowed - output.received));

	if (size > 0)
		output.received += fwrite(bytes, 1, size, stdout);
	else
		output.fd = -1;
}

/* Moves what is allowed through the pipes, or waits a little. Returns whether anything moved. */
static bool step(void)
{
	struct pollfd fds[] = {
		{ .fd = input.sent < input.allowed ? input.fd : -1, .events = POLLOUT },
		{ .fd = output.received < output.allowed ? output.fd : -1, .events = POLLIN },
	};

	if (poll(fds, G_N_ELEMENTS(fds), STEP_MS) <= 0)
		return false;
	if (fds[0].revents)
		send_input();
	if (fds[1].revents)
		receive_output();
	return true;
}

static bool input_is_read(void)
{
	int waiting = 0;

	ioctl(input.fd, FIONREAD, &waiting);
	return input.sent >= input.allowed && !waiting;
}

/* Whether all of its threads sleep or have ended, and those of its descendants too. */
static bool sleeps(pid_t pid)
{
	g_autoptr(GArray) threads = proc_threads(pid);
	g_autoptr(GArray) children = proc_children(pid);

	for (unsigned int i = 0; i < threads->len; i++)
		if (!strchr("SZX", proc_state(g_array_index(threads, pid_t, i))))
			return false;
	for (unsigned int i = 0; i < children->len; i++)
		if (!sleeps(g_array_index(children, pid_t, i)))
			return false;
	return true;
}

/* Lets it go as far as its pipes allow. */
static void run_until_held(pid_t pid)
{
	for (int resting = 0; resting < STEPS_AT_REST;)
		resting = !step() && sleeps(pid) ? resting + 1 : 0;
}

static pid_t attach(char *percall, pid_t pid, int log)
{
	g_autofree char *target = g_strdup_printf("%d", pid);
	char *argv[] = { percall, "attach", "-o", "attach.profile", "-p", target, NULL };
	pid_t tool = start(argv, STDIN_FILENO, log, log);

	for (;;) {
		g_autofree char *said = NULL;

		if (g_file_get_contents(LOG, &said, NULL, NULL) && strstr(said, "Ctrl-C stops"))
			return tool;
		must_live(tool, "percall", "it had attached");
		step();
	}
}

/*
 * Arranges that the program cannot write all of the @left bytes that are still to come. A few
 * would fit the pipe, so then it is filled through @end. Returns the size of that filling.
 */
static size_t hold_output(size_t left, int end)
{
	static const char filling[PIPE_BUF];

	if (left / 2 > PIPE_BUF) {
		output.allowed = output.received + left / 2;
		return 0;
	}
	/* Only an empty pipe has room for this, so that it is the next thing to be read. */
	while (write(end, filling, sizeof(filling)) < 0)
		step();
	output.allowed = output.received;
	return sizeof(filling);
}

static void release_output(size_t filled)
{
	char filling[PIPE_BUF];

	if (read(output.fd, filling, filled) != (ssize_t)filled)
		err(HOLD_FAILED, "emptying the pipe");
	output.allowed = SIZE_MAX;
}

/* Starts the program between its pipes. @end is for writing to its output without waiting. */
static pid_t start_filter(char *const argv[], int *end)
{
	g_autofree char *path = NULL;
	int in[2], out[2];
	pid_t pid;

	if (pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC) ||
	    fcntl(out[0], F_SETPIPE_SZ, PIPE_BUF) != PIPE_BUF)
		err(HOLD_FAILED, "making pipes");
	pid = start(argv, in[0], out[1], STDERR_FILENO);
	path = g_strdup_printf("/proc/self/fd/%d", out[1]);
	*end = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
	if (*end < 0)
		err(HOLD_FAILED, "%s", path);
	close(in[0]);
	close(out[1]);
	input.fd = in[1];
	output.fd = out[0];
	fcntl(input.fd, F_SETFL, O_NONBLOCK);
	return pid;
}

int main(int argc, char **argv)
{
	int log = open(LOG, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0644), end, status;
	size_t expected, filled;
	pid_t pid, tool;

	if (argc < 5)
		errx(HOLD_FAILED, "usage: hold PERCALL INPUT OUTPUT_SIZE COMMAND...");
	if (log < 0 || !g_file_get_contents(argv[2], &input.bytes, &input.size, NULL))
		err(HOLD_FAILED, "%s", log < 0 ? LOG : argv[2]);
	expected = strtoul(argv[3], NULL, 10);
	signal(SIGPIPE, SIG_IGN);
	pid = start_filter(argv + 4, &end);
	dup2(log, STDERR_FILENO);

	for (input.allowed = input.size / 3; !input_is_read(); step())
		must_live(pid, "the program", "it had read its input");
	tool = attach(argv[1], pid, log);
	run_until_held(pid);

	filled = hold_output(expected - MIN(expected, output.received), end);
	close(end);
	input.allowed = input.size;
	run_until_held(pid);
	kill(tool, SIGINT);
	status = finish(tool);
	if (status)
		errx(HOLD_FAILED, "percall ended with status %d", status);
	must_live(pid, "the program", "percall had detached");

	release_output(filled);
	while (output.fd >= 0)
		step();
	return finish(pid);
}
