// SPDX-License-Identifier: MIT
/*
 * Follows the exec and posix_spawn families. These may run after vfork(), so all that they need is
 * on the stack.
 */
#include "lib/link/wire.h"
#include "lib/preload/environment.h"
#include "lib/preload/preload.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

PRELOAD_NEXT(execve)
PRELOAD_NEXT(execveat)
PRELOAD_NEXT(execvpe)
PRELOAD_NEXT(fexecve)
PRELOAD_NEXT(posix_spawn)
PRELOAD_NEXT(posix_spawnp)

/* A macro, because the memory must belong to the caller's frame. */
#define ENVIRONMENT(follow)                           \
	({                                            \
		void *room_ = alloca((follow)->room); \
                                                      \
		follow_environment((follow), room_);  \
	})

/* O_PATH needs no right to read, and closing it releases none of the program's locks. */
static int open_program(int folder, const char *path)
{
	struct stat status;

	if (percall_link_closed() || faccessat(folder, path, X_OK, 0) ||
	    fstatat(folder, path, &status, 0) || !S_ISREG(status.st_mode))
		return -1;
	return syscall(SYS_openat, folder, path, O_PATH | O_CLOEXEC);
}

static int open_in(const char *folder, size_t length, const char *name)
{
	/* NOLINTNEXTLINE(clang-analyzer-optin.taint.TaintedAlloc): the caller bounds both */
	char *path = alloca(length + strlen(name) + 2);

	stpcpy(stpcpy(mempcpy(path, folder, length), length ? "/" : ""), name);
	return open_program(AT_FDCWD, path);
}

/* The file that execvp() is going to pick. */
static int search_program(const char *name)
{
	const char *folder = getenv("PATH") ?: "/bin:/usr/bin";

	if (strchr(name, '/') || strlen(name) > NAME_MAX)
		return open_program(AT_FDCWD, name);
	for (;;) {
		size_t length = strcspn(folder, ":");
		int fd = length < PATH_MAX ? open_in(folder, length, name) : -1;

		if (fd >= 0 || !folder[length])
			return fd;
		folder += length + 1;
	}
}

static void ask_at(struct follow *follow, int folder, const char *path, bool search,
		   char *const envp[])
{
	int saved_errno = errno;
	int fd = search ? search_program(path) : open_program(folder, path);

	follow_ask(follow, fd, fd >= 0 ? path : "", envp);
	if (fd >= 0)
		syscall(SYS_close, fd);
	errno = saved_errno;
}

static int follow_exec(const char *path, bool search, char *const argv[], char *const envp[])
{
	struct follow follow;

	ask_at(&follow, AT_FDCWD, path, search, envp);
	return (search ? next_execvpe() : next_execve())(path, argv, ENVIRONMENT(&follow));
}

/* The arguments of execl() and its kin; @with_envp says that an environment comes after them. */
static int follow_list(const char *path, bool search, bool with_envp, const char *first,
		       va_list rest)
{
	size_t count = 1;
	char **argv;
	va_list copy;

	va_copy(copy, rest);
	for (const char *arg = first; arg; arg = va_arg(copy, char *))
		count++;
	va_end(copy);

	argv = alloca(count * sizeof(*argv));
	argv[0] = (char *)first;
	for (size_t i = 1; i < count; i++)
		argv[i] = va_arg(rest, char *);
	return follow_exec(path, search, argv, with_envp ? va_arg(rest, char **) : environ);
}

PRELOAD_EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
	return follow_exec(path, false, argv, envp);
}

PRELOAD_EXPORT int execv(const char *path, char *const argv[])
{
	return follow_exec(path, false, argv, environ);
}

PRELOAD_EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return follow_exec(file, true, argv, envp);
}

PRELOAD_EXPORT int execvp(const char *file, char *const argv[])
{
	return follow_exec(file, true, argv, environ);
}

#define DEFINE_EXECL(name, search, with_envp)                             \
	PRELOAD_EXPORT int name(const char *path, const char *arg, ...)   \
	{                                                                 \
		va_list rest;                                             \
		int result;                                               \
                                                                          \
		va_start(rest, arg);                                      \
		result = follow_list(path, search, with_envp, arg, rest); \
		va_end(rest);                                             \
		return result;                                            \
	}

DEFINE_EXECL(execl, false, false)
DEFINE_EXECL(execle, false, true)
DEFINE_EXECL(execlp, true, false)

PRELOAD_EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
	struct follow follow;

	follow_ask(&follow, fd, argv[0] ?: "", envp);
	return next_fexecve()(fd, argv, ENVIRONMENT(&follow));
}

PRELOAD_EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[],
			    int flags)
{
	struct follow follow;

	if (*path)
		ask_at(&follow, fd, path, false, envp);
	else
		follow_ask(&follow, fd, argv[0] ?: "", envp);
	return next_execveat()(fd, path, argv, ENVIRONMENT(&follow), flags);
}

PRELOAD_EXPORT int posix_spawn(pid_t *pid, const char *path,
			       const posix_spawn_file_actions_t *actions,
			       const posix_spawnattr_t *attributes, char *const argv[],
			       char *const envp[])
{
	struct follow follow;

	ask_at(&follow, AT_FDCWD, path, false, envp);
	return next_posix_spawn()(pid, path, actions, attributes, argv, ENVIRONMENT(&follow));
}

PRELOAD_EXPORT int posix_spawnp(pid_t *pid, const char *file,
				const posix_spawn_file_actions_t *actions,
				const posix_spawnattr_t *attributes, char *const argv[],
				char *const envp[])
{
	struct follow follow;

	ask_at(&follow, AT_FDCWD, file, true, envp);
	return next_posix_spawnp()(pid, file, actions, attributes, argv, ENVIRONMENT(&follow));
}
