// SPDX-License-Identifier: MIT
/* Hides percall's variables from the program, and hands them on to its children. */
#include "lib/preload/environment.h"
#include "lib/link/wire.h"
#include "lib/preload/erase.h"
#include "lib/preload/orphan.h"
#include "lib/preload/preload.h"

#include <string.h>
#include <unistd.h>

/*
 * Ours comes last, and lists the program's own libraries too. Theirs stays where it is: programs
 * that write a title over their environment stop at the first gap between its strings.
 */
#define PRELOAD_VARIABLE "LD_PRELOAD="
#define PRELOAD_LENGTH (sizeof(PRELOAD_VARIABLE) - 1)

PRELOAD_EXPORT const char *percall_preload_link;

static const char *own_path;

/* The last one, which is the one that the loader goes by. */
static char **find(char *const envp[], const char *prefix)
{
	size_t length = strlen(prefix);
	char **found = NULL;

	for (char *const *entry = envp; entry && *entry; entry++)
		if (!strncmp(*entry, prefix, length))
			found = (char **)entry;
	return found;
}

static bool is_on_stack(const void *pointer)
{
	return pointer > __builtin_frame_address(0);
}

/*
 * In the kernel's own array the auxiliary vector follows the final NULL, and some runtimes find it
 * that way, so that array shrinks from the front. One made by setenv() must keep its start.
 */
static void hide(char **entry)
{
	char *hidden = *entry;

	if (is_on_stack(environ)) {
		memmove(environ + 1, environ, (entry - environ) * sizeof(*entry));
		*environ++ = hidden;
	} else {
		while ((entry[0] = entry[1]))
			entry++;
	}
}

static void hide_variables(void)
{
	char **entry = find(environ, PERCALL_LINK_VARIABLE);
	char *link = entry ? *entry : NULL, *preload = NULL;

	if (entry)
		hide(entry);
	entry = find(environ, PRELOAD_VARIABLE);
	if (entry && strstr(*entry, own_path)) {
		preload = *entry;
		hide(entry);
	}
	/* The kernel's strings are on the stack. Any others are copies that a library has made. */
	if (is_on_stack(link))
		erase_variables(link, is_on_stack(preload) ? preload : NULL);
}

__attribute__((constructor(101))) static void start(void)
{
	Dl_info self;
	int answer;

	percall_preload_link = percall_link_variable();
	if (!percall_preload_link || !dladdr(&own_path, &self))
		return;
	own_path = self.dli_fname;
	hide_variables();

	/* The tool gets the process ready meanwhile. */
	answer = percall_link_hello();
	if (answer >= 0)
		hide_adoption(answer == PERCALL_HELLO_LAUNCHED);
}

static int ask_tool(struct follow *follow, int fd, const char *name)
{
	struct {
		uint32_t flags;
		char name[256];
	} question;
	size_t length = strnlen(name, sizeof(question.name));
	struct percall_link_message request = {
		.data = &question,
		.size = sizeof(question.flags) + length,
		.fds = { fd },
		.nr_fds = fd >= 0,
	};
	struct percall_link_message answer = {
		.data = follow->libraries,
		.size = sizeof(follow->libraries) - 1,
	};
	int how;

	/* After chroot() or setuid() the loader would complain, on the program's stderr. */
	question.flags =
		percall_link_closed() || access(own_path, R_OK) ? PERCALL_EXEC_CANNOT_LOAD : 0;
	memcpy(question.name, name, length);
	how = percall_link_request(PERCALL_LINK_EXEC, &request, &answer);
	if (how < 0)
		return PERCALL_FOLLOW_NOT;
	follow->libraries[answer.size] = '\0';
	return how;
}

void follow_ask(struct follow *follow, int fd, const char *name, char *const envp[])
{
	char **theirs = find(envp, PRELOAD_VARIABLE);
	size_t entries = 3; /* our two, and the NULL */

	follow->envp = envp;
	follow->how = PERCALL_FOLLOW_NOT;
	follow->room = 1;
	/* Leave alone the program of another percall, and ldd's, which would list our libraries. */
	if (!own_path || find(envp, PERCALL_LINK_VARIABLE) ||
	    find(envp, "LD_TRACE_LOADED_OBJECTS="))
		return;
	follow->how = ask_tool(follow, fd, name);
	if (follow->how == PERCALL_FOLLOW_NOT)
		return;

	for (char *const *entry = envp; entry && *entry; entry++)
		entries++;
	follow->room = entries * sizeof(char *) + sizeof(PRELOAD_VARIABLE) +
		       strlen(follow->libraries) + (theirs ? strlen(*theirs) : 0);
}

char *const *follow_environment(const struct follow *follow, void *room)
{
	char **envp = room, **end = envp, **theirs;
	char *preload, *at;

	if (follow->how == PERCALL_FOLLOW_NOT)
		return follow->envp;
	for (char *const *entry = follow->envp; entry && *entry; entry++)
		*end++ = *entry;
	end[0] = (char *)percall_preload_link;
	end[1] = NULL;
	end[2] = NULL;
	if (follow->how != PERCALL_FOLLOW_PRELOAD)
		return envp;

	preload = (char *)(end + 3);
	at = stpcpy(stpcpy(preload, PRELOAD_VARIABLE), follow->libraries);
	theirs = find(envp, PRELOAD_VARIABLE);
	if (theirs)
		stpcpy(stpcpy(at, " "), *theirs + PRELOAD_LENGTH);
	end[1] = preload;
	return envp;
}
