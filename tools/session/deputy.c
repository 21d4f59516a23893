// SPDX-License-Identifier: MIT
#include "tools/session/deputy.h"
#include "tools/util/proc.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME "deputy"
#define LOOK_MS 100
#define ANSWER_MS 2000

/* The deputy's descriptors. */
enum {
	LINE,
	TOOL_STAT,
	REQUESTS,
	NR_KEPT
};

struct question {
	unsigned int serial;
	int signal;
	pid_t sender; /* in the answer; -1 if the signal has not come */
};

static volatile struct {
	bool busy;
	unsigned int wakes;
} *shared;

static int line = -1;

static bool tool_is_stopped(void)
{
	char text[128] = "";
	const char *name_end;

	if (pread(TOOL_STAT, text, sizeof(text) - 1, 0) < 0)
		return false;
	name_end = strrchr(text, ')');
	return name_end && name_end[2] == 'T';
}

/* Returns false once the tool has hung up. */
static bool answer_question(void)
{
	struct question question;
	siginfo_t info;
	sigset_t one;

	if (recv(LINE, &question, sizeof(question), 0) != sizeof(question))
		return false;
	sigemptyset(&one);
	sigaddset(&one, question.signal);
	question.sender = sigtimedwait(&one, &info, &(struct timespec){}) > 0 ? info.si_pid : -1;
	send(LINE, &question, sizeof(question), MSG_NOSIGNAL);
	return true;
}

static void watch(pid_t tool)
{
	struct pollfd fds[] = { { .fd = LINE, .events = POLLIN },
				{ .fd = REQUESTS, .events = POLLIN } };

	/* A tool that follows its stopped program stops again at once, so look soon after a wake.
	 */
	for (int wait_ms = LOOK_MS;; wait_ms = MIN(2 * wait_ms, LOOK_MS)) {
		bool stopped = tool_is_stopped();

		fds[1].revents = 0;
		poll(fds, stopped ? 2 : 1, stopped && shared->busy ? 0 : wait_ms);
		if (fds[0].revents && !answer_question())
			return;
		if (stopped && (shared->busy || fds[1].revents & POLLIN)) {
			shared->wakes++;
			kill(tool, SIGCONT);
			wait_ms = 1;
		}
	}
}

/*
 * It must not pass for the tool: after "pkill percall" it would take the signal for one to the
 * whole group. The tool may have had other threads, so nothing here allocates.
 */
static G_NORETURN void become_deputy(pid_t tool, int fds[NR_KEPT], size_t command_bytes)
{
	prctl(PR_SET_NAME, NAME);
	strncpy(program_invocation_name, NAME, command_bytes - 1);
	for (int i = 0; i < NR_KEPT; i++)
		dup2(fds[i], i);
	closefrom(NR_KEPT);
	watch(tool);
	_exit(0);
}

/* As an orphan, it is not mistaken for a part of the program, by the tool or by its user. */
static bool spawn(int fds[NR_KEPT])
{
	size_t command_bytes = 1;
	g_autofree char *command = proc_read(getpid(), "cmdline", &command_bytes);
	pid_t tool = getpid(), parent;
	sigset_t all, mask;
	int status = 0;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	parent = _Fork();
	if (!parent) {
		pid_t deputy = _Fork();

		if (!deputy)
			become_deputy(tool, fds, MAX(command_bytes, 1));
		_exit(deputy < 0);
	}
	if (parent > 0)
		waitpid(parent, &status, 0);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return parent > 0 && !status;
}

/* A copy that is clear of the places that the deputy's descriptors move to. */
static int high_copy(int fd)
{
	return fcntl(fd, F_DUPFD_CLOEXEC, NR_KEPT);
}

bool deputy_start(int requests)
{
	int ends[2] = { -1, -1 }, stat = proc_open(getpid(), "stat", O_RDONLY), fds[NR_KEPT];
	void *page = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			  -1, 0);

	socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends);
	fds[LINE] = high_copy(ends[1]);
	fds[TOOL_STAT] = high_copy(stat);
	fds[REQUESTS] = high_copy(requests);
	line = ends[0];
	shared = page == MAP_FAILED ? NULL : page;
	if (!shared || fds[LINE] < 0 || fds[TOOL_STAT] < 0 || fds[REQUESTS] < 0 || !spawn(fds))
		deputy_stop();
	for (int i = 0; i < NR_KEPT; i++)
		close(fds[i]);
	close(ends[1]);
	close(stat);
	return shared;
}

void deputy_stop(void)
{
	if (shared)
		munmap((void *)shared, sizeof(*shared));
	shared = NULL;
	close(line);
	line = -1;
}

void deputy_set_busy(bool busy)
{
	if (shared)
		shared->busy = busy;
}

unsigned int deputy_wakes(void)
{
	return shared ? shared->wakes : 0;
}

/* The kernel signals a group's newest members first, so the deputy has it if it ever will. */
bool deputy_got(int signal, pid_t sender)
{
	static unsigned int serial;
	struct question question = { .serial = ++serial, .signal = signal };
	struct pollfd ready = { .fd = line, .events = POLLIN };

	if (send(line, &question, sizeof(question), MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
		return false;
	while (TEMP_FAILURE_RETRY(poll(&ready, 1, ANSWER_MS)) > 0 &&
	       recv(line, &question, sizeof(question), 0) == sizeof(question))
		if (question.serial == serial)
			return question.sender == sender;
	return false;
}
