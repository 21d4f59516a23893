// SPDX-License-Identifier: MIT
/* spawn HOW: calls in_parent() 100 times before it starts a child, and 20 times after. */
#include "work.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

WORK(in_parent)
WORK(in_child)

static char *child_argv[] = { "./spawn", "child", NULL };
static char *own_envp[] = { "ONLY=this", NULL };
static const char *how;

static int is(const char *name)
{
	return !strcmp(how, name);
}

static int child(void)
{
	int variables = 0;

	REPEAT(30, in_child);
	while (environ[variables])
		variables++;
	printf("child with %d variables\n", variables);
	fflush(stdout);
	return 3;
}

static void replace(void)
{
	if (is("execve"))
		execve("./spawn", child_argv, own_envp);
	else if (is("execvp"))
		execvp("spawn", child_argv);
	else if (is("execl"))
		execl("./spawn", "spawn", "child", NULL);
	else if (is("execlp"))
		execlp("spawn", "spawn", "child", NULL);
	else if (is("execle"))
		execle("./spawn", "spawn", "child", NULL, own_envp);
	else if (is("fexecve"))
		fexecve(open("./spawn", O_RDONLY | O_CLOEXEC), child_argv, own_envp);
	else if (is("execveat"))
		execveat(AT_FDCWD, "spawn", child_argv, own_envp, 0);
	else if (is("clearenv") && !clearenv())
		execv("./spawn", child_argv);
}

static __attribute__((noinline)) pid_t start_with_vfork(const char *path)
{
	/* NOLINTNEXTLINE(*.vfork,bugprone-unsafe-functions): it is what is tested */
	pid_t pid = vfork();

	if (!pid) {
		execv(path, child_argv);
		_exit(9);
	}
	return pid;
}

static int run_child(void)
{
	char line[100] = "";
	pid_t pid = -1;
	int status;

	if (is("system"))
		return system("./spawn child");
	if (is("popen")) {
		FILE *pipe = popen("./spawn child", "r");

		fputs(fgets(line, sizeof(line), pipe) ?: "", stdout);
		return pclose(pipe);
	}
	if (is("vfork") || is("vfork-fails"))
		pid = start_with_vfork(is("vfork") ? "./spawn" : "./missing");
	else if (is("posix_spawn"))
		posix_spawn(&pid, "./spawn", NULL, NULL, child_argv, own_envp);
	else if (is("posix_spawnp"))
		posix_spawnp(&pid, "spawn", NULL, NULL, child_argv, environ);
	else
		pid = is("clone") ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
	if (!pid) {
		replace();
		_exit(child());
	}
	return waitpid(pid, &status, 0) == pid ? status : -1;
}

int main(int argc, char **argv)
{
	how = argc > 1 ? argv[1] : "";
	if (is("child"))
		return child();
	REPEAT(100, in_parent);
	if (is("exec"))
		execv("./spawn", child_argv);
	printf("status %#x\n", run_child());
	REPEAT(20, in_parent);
	return 0;
}
