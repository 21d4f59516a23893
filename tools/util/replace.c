// SPDX-License-Identifier: MIT
/* Which files an output may take the place of. A slip after -o must not cost anyone a file. */
#include "tools/util/message.h"
#include "tools/util/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_program(const char *start)
{
	/* Native code, scripts, Java's classes and jars, and Mono's assemblies. */
	static const char *const magics[] = { "\177ELF", "#!", "\312\376\272\276", "PK\3\4", "MZ" };

	for (size_t i = 0; i < G_N_ELEMENTS(magics); i++)
		if (g_str_has_prefix(start, magics[i]))
			return true;
	return false;
}

static bool is_open_as(const struct stat *file, int fd)
{
	struct stat open;

	return !fstat(fd, &open) && open.st_dev == file->st_dev && open.st_ino == file->st_ino;
}

static bool refuse(const char *path, const char *why, GError **error)
{
	return fail(error, "will not replace %s: %s; name another file, or remove it first", path,
		    why);
}

bool output_may_replace(const char *path, bool is_report, GError **error)
{
	char start[sizeof(OUTPUT_PROFILE_MAGIC)] = "";
	struct stat file;
	ssize_t size;
	int fd;

	if (stat(path, &file))
		return true;
	if (!S_ISREG(file.st_mode))
		return is_report || refuse(path, "it is not a profile", error);
	/* The shell has just emptied it, and the program is about to write there. */
	if (!is_report && (is_open_as(&file, STDOUT_FILENO) || is_open_as(&file, STDERR_FILENO)))
		return refuse(path, "output is redirected to it", error);
	if (!file.st_size)
		return true;

	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	size = fd < 0 ? -1 : read(fd, start, sizeof(start) - 1);
	if (size < 0)
		fail(error, "cannot tell what %s holds, so it is not replaced: %s", path,
		     g_strerror(errno));
	if (fd >= 0)
		close(fd);
	if (size < 0)
		return false;
	if (is_program(start))
		return refuse(path, "it is a program", error);
	if (!strcmp(start, OUTPUT_PROFILE_MAGIC))
		return !is_report || refuse(path, "it is a profile", error);
	return is_report || refuse(path, "it is not a profile", error);
}
