// SPDX-License-Identifier: MIT
/* Loads a library into a running process, whose files may be other than the tool's. */
#include "tools/inject/call.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"
#include "tools/util/task.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* For a process that has just been started. */
#define LOADER_WAIT_US (2 * G_USEC_PER_SEC)

static bool call_libc(const struct target *target, const char *name, struct call *call,
		      GError **error)
{
	call->function = target_symbol(target, target_object(target, LIBC_SONAME), name);
	if (!call->function)
		return fail(
			error,
			"process %d has no %s(): it needs glibc 2.34 or later; --mode sample works",
			target->pid, name);
	return call_make(target, call, error);
}

/* Returns false if the call could not be made. Otherwise sets *@refusal, unless it has loaded. */
static bool load(const struct target *target, const char *path, char **refusal, GError **error)
{
	struct call call = {
		.text = path,
		.args[1] = RTLD_NOW | RTLD_NODELETE,
		.on_null = target_symbol(target, target_object(target, LIBC_SONAME), "dlerror"),
	};
	char text[1024];

	if (!call_libc(target, "dlopen", &call, error))
		return false;
	if (call.result)
		return true;
	memory_read_string(target->memory, call.excuse, text, sizeof(text));
	*refusal = g_strdup(text);
	return true;
}

static bool is_visible(const struct target *target, const char *path)
{
	g_autofree char *inside =
		g_strdup_printf("/proc/%d/root%s", proc_live_thread(target->pid), path);
	struct stat ours, theirs;

	return strlen(path) < CALL_TEXT_BYTES && !stat(path, &ours) && !stat(inside, &theirs) &&
	       ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

/* The process chose @fd, so the tool writes only to an empty file. */
static bool fill(const struct target *target, int fd, const char *path, GError **error)
{
	g_autofree char *bytes = NULL;
	size_t size;
	bool done;
	int file;

	if (!g_file_get_contents(path, &bytes, &size, error))
		return false;
	file = proc_open_memfd(target->pid, fd);
	done = file >= 0 && !lseek(file, 0, SEEK_END) && write(file, bytes, size) == (ssize_t)size;
	if (!done)
		fail(error, "cannot copy %s into process %d: %s", path, target->pid,
		     g_strerror(errno));
	if (file >= 0)
		close(file);
	return done;
}

/*
 * The loader takes a name that it has seen for the same library, and descriptors are reused; so the
 * name gets more slashes for each copy. It avoids /proc/self, which a debugger would take as its
 * own.
 */
static char *name_of_copy(const struct target *target, int fd)
{

	GString *name = g_string_new("");

	g_string_printf(name, "/proc/%d/fd/", task_inner_id(target->pid));
	for (unsigned int i = 0; i < target->objects->len; i++) {
		uint64_t start = g_array_index(target->objects, struct object, i).start;

		if (g_str_has_prefix(target_region(target, start)->path, "/memfd:"))
			g_string_append_c(name, '/');
	}
	g_string_append_printf(name, "%d", fd);
	return g_string_free(name, false);
}

/* A copy in the process's own memory leaves no file behind in its container. */
static bool load_copy(const struct target *target, const char *path, const char *label,
		      GError **error)
{
	struct call create = { .text = label, .args[1] = MFD_CLOEXEC }, finish = {};
	g_autofree char *name = NULL, *refusal = NULL;
	bool loaded;
	int fd;

	if (!call_libc(target, "memfd_create", &create, error))
		return false;
	fd = create.result;
	if (fd < 0)
		return fail(error, "process %d cannot make room for %s: %s", target->pid, label,
			    g_strerror(create.err));
	name = name_of_copy(target, fd);
	loaded = fill(target, fd, path, error) && load(target, name, &refusal, error);
	finish.args[0] = fd;
	call_libc(target, "close", &finish, NULL);
	if (loaded && refusal)
		return fail(
			error,
			"process %d cannot load %s: %s\nit needs /proc or %s within its root, and a "
			"glibc as new as percall's; --mode sample needs neither",
			target->pid, label, refusal, path);
	return loaded;
}

static bool has_copy(const struct target *target, const char *label)
{
	g_autofree char *name = g_strdup_printf("/memfd:%s (deleted)", label);

	for (unsigned int i = 0; i < target->objects->len; i++)
		if (!strcmp(target_region(target,
					  g_array_index(target->objects, struct object, i).start)
				    ->path,
			    name))
			return true;
	return false;
}

static bool open_when_loaded(struct target *target, pid_t pid, GError **error)
{
	int64_t deadline_us = g_get_monotonic_time() + LOADER_WAIT_US;

	while (target_open(target, pid, error)) {
		if ((target_symbol(target, target_object(target, LIBC_SONAME), "malloc") &&
		     target->image == proc_image(pid)) ||
		    g_get_monotonic_time() > deadline_us)
			return true;
		target_close(target);
		g_usleep(5000);
	}
	return false;
}

static bool load_somehow(const struct target *target, const char *path, GError **error)
{
	g_autofree char *label = g_path_get_basename(path);
	g_autofree char *refusal = NULL;

	if (has_copy(target, label))
		return true;
	if (is_visible(target, path)) {
		if (!load(target, path, &refusal, error))
			return false;
		/* Its user may have no right to read the file. */
		if (!refusal)
			return true;
	}
	return load_copy(target, path, label, error);
}

bool inject_library(pid_t pid, const char *path, GError **error)
{
	struct target target;
	bool loaded;

	if (!open_when_loaded(&target, pid, error))
		return false;
	loaded = load_somehow(&target, path, error);
	target_close(&target);
	return loaded;
}
