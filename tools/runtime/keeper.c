// SPDX-License-Identifier: MIT
#include "tools/runtime/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/util/memory.h"

static void put(const struct keeper *keeper, bool value)
{
	memory_write(keeper->memory, keeper->address, &value, sizeof(value));
}

/* It must hold none of the tool's pipes or counters open, nor end with its process group. */
[[gnu::noreturn]] static void keep(const struct keeper *keeper, int lifeline)
{
	int low = lifeline < keeper->memory ? lifeline : keeper->memory;
	int high = lifeline + keeper->memory - low;
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	for (int fd = 0; fd < high; fd++) {
		if (fd != low)
			close(fd);
	}
	closefrom(high + 1);
	if (!read(lifeline, &byte, 1))
		put(keeper, false);
	_exit(0);
}

void keeper_set_flag(struct keeper *keeper, int memory, uint64_t address)
{
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return;
	*keeper = (struct keeper){ .memory = memory, .lifeline = ends[1], .address = address };

	/* A child that ends with no signal is not among those that the session waits for. */
	pid = syscall(SYS_clone, 0, NULL, NULL, NULL, NULL);
	if (!pid)
		keep(keeper, ends[0]);
	close(ends[0]);
	if (pid < 0) {
		close(ends[1]);
		return;
	}
	keeper->pid = pid;
	put(keeper, true);
}

void keeper_clear_flag(struct keeper *keeper)
{
	if (!keeper->pid)
		return;
	put(keeper, false);
	kill(keeper->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(keeper->pid, NULL, __WCLONE));
	close(keeper->lifeline);
	keeper->pid = 0;
}
