// SPDX-License-Identifier: MIT
/* Decides, before each exec, what the new program gets of percall. */
#include "lib/link/wire.h"
#include "tools/session/internal.h"
#include "tools/util/message.h"
#include "tools/util/self.h"

#include <fcntl.h>
#include <unistd.h>

/* LD_PRELOAD has no quoting, so a folder with a separator in its name goes by a descriptor. */
static char *preloadable(const char *name, GError **error)
{
	g_autofree char *path = self_file(name, error);
	g_autofree char *folder = NULL, *file = NULL;

	if (!path || !strpbrk(path, ": $"))
		return g_steal_pointer(&path);
	folder = g_path_get_dirname(path);
	file = g_path_get_basename(path);
	return g_strdup_printf("/proc/%d/fd/%d/%s", getpid(), open(folder, O_PATH | O_CLOEXEC),
			       file);
}

/* libpercall is listed too, so that its compiler hooks come before the empty ones in libc. */
char *follow_libraries(GError **error)
{
	g_autofree char *preload = preloadable("libpercall-preload.so", error);
	g_autofree char *library = preload ? preloadable("libpercall.so.0", error) : NULL;

	return library ? g_strconcat(preload, ":", library, NULL) : NULL;
}

/* ASan refuses to start unless its library is the first. */
char *follow_preload(const char *libraries, const struct program *program)
{
	return g_strconcat(program->runtime, *program->runtime ? ":" : "", libraries, NULL);
}

int follow_decide(struct session *session, const struct program *program, const char *name)
{
	const char *obstacle = program_obstacle(program);

	if (program->v8 && session->settings.mode != SESSION_SAMPLE)
		session_note(session, "The JavaScript in %s is seen only with --mode sample.",
			     name);
	if (!obstacle)
		return PERCALL_FOLLOW_PRELOAD;
	if (program->has_percall && program_can_be_sampled(program))
		return PERCALL_FOLLOW_LINK;
	if (session->settings.mode != SESSION_SAMPLE || !program_can_be_sampled(program))
		session_warn(session, "%s %s, so it runs unmeasured; %s", name, obstacle,
			     program_cure(program));
	return PERCALL_FOLLOW_NOT;
}

int follow_answer(struct session *session, const char *libraries, const struct ucred *peer,
		  struct request *request)
{
	g_autofree char *name = NULL, *preload = NULL;
	struct program program = {};
	uint32_t flags;
	int how;

	if (request->size < sizeof(flags))
		return -EINVAL;
	memcpy(&flags, request->data, sizeof(flags));
	name = g_strndup((const char *)request->data + sizeof(flags),
			 MIN(request->size - sizeof(flags), NAME_MAX));
	if (request->nr_fds)
		program_examine(request->fds[0], peer, &program);

	how = follow_decide(session, &program, name);
	if (how != PERCALL_FOLLOW_PRELOAD)
		return how;
	if (flags & PERCALL_EXEC_CANNOT_LOAD) {
		if (request->nr_fds && session->settings.mode != SESSION_SAMPLE)
			session_warn(session,
				     "%s runs unmeasured: its user or root folder has no access to "
				     "percall's libraries; 'percall attach' and --mode sample work",
				     name);
		return PERCALL_FOLLOW_NOT;
	}
	preload = follow_preload(libraries, &program);
	g_byte_array_append(request->answer, (void *)preload, strlen(preload));
	return how;
}
