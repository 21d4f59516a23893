// SPDX-License-Identifier: MIT
/* Output files that appear whole or not at all. */
#include "tools/util/output.h"
#include "tools/util/message.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_DESCRIPTORS "/proc/self/fd/"

/* The descriptor that @path stands for, or -1. Opening it anew would truncate a redirected file. */
static int named_descriptor(const char *path)
{
	static const char *const folders[] = { "/dev/fd/", OWN_DESCRIPTORS };
	guint64 fd;

	if (!path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
		return STDOUT_FILENO;
	if (!strcmp(path, "/dev/stderr"))
		return STDERR_FILENO;
	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
		if (g_str_has_prefix(path, folders[i]) &&
		    g_ascii_string_to_unsigned(path + strlen(folders[i]), 10, 0, INT_MAX, &fd,
					       NULL))
			return fd;
	return -1;
}

bool output_is_stream(const char *path)
{
	struct stat status;

	return named_descriptor(path) >= 0 ||
	       (!lstat(path, &status) && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode)));
}

static bool cannot_write(const char *path, int code, GError **error)
{
	return fail(error, "cannot write %s: %s",
		    named_descriptor(path) == STDOUT_FILENO ? "standard output" : path,
		    g_strerror(code));
}

/* The errno that renaming onto @path would give, or that forbids it; else 0. */
static int obstacle(const char *path, const char *folder)
{
	struct stat file, parent;
	uid_t user = geteuid();

	if (!*path)
		return ENOENT;
	if (g_file_test(path, G_FILE_TEST_IS_DIR) || g_str_has_suffix(path, "/"))
		return EISDIR;
	if (lstat(path, &file))
		return errno == ENOENT ? 0 : errno;
	if (!S_ISREG(file.st_mode) && !S_ISLNK(file.st_mode))
		return EINVAL;
	if (S_ISREG(file.st_mode) && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS))
		return errno;
	if (user && file.st_uid != user && !stat(folder, &parent) && parent.st_mode & S_ISVTX &&
	    parent.st_uid != user)
		return EPERM;
	return 0;
}

static int open_temporary(struct output *output, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	int code = obstacle(path, folder), fd;

	if (code) {
		errno = code;
		return -1;
	}
	/* With no name until it is whole, the file vanishes if we are killed. NFS lacks this. */
	output->replaces = true;
	fd = access(OWN_DESCRIPTORS, X_OK) ? -1
					   : open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	if (fd >= 0)
		return fd;
	output->temporary = g_build_filename(folder, ".percall-XXXXXX", NULL);
	fd = g_mkstemp_full(output->temporary, O_WRONLY | O_CLOEXEC, 0600);
	if (fd < 0)
		g_clear_pointer(&output->temporary, g_free);
	return fd;
}

static bool open_as(struct output *output, const char *path, bool is_report, GError **error)
{
	int fd = named_descriptor(path);

	*output = (struct output){ .path = g_strdup(path), .is_report = is_report };
	if (fd >= 0)
		fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	else if (output_is_stream(path))
		fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW);
	else
		fd = open_temporary(output, path);

	output->file = fd < 0 ? NULL : fdopen(fd, "w");
	if (!output->file) {
		cannot_write(path, errno, error);
		if (fd >= 0)
			close(fd);
	} else if (!output->replaces || output_may_replace(path, is_report, error)) {
		return true;
	}
	output_abandon(output);
	return false;
}

bool output_open(struct output *output, const char *path, GError **error)
{
	return open_as(output, path, false, error);
}

bool output_open_report(struct output *output, const char *path, GError **error)
{
	return open_as(output, path, true, error);
}

void output_abandon(struct output *output)
{
	if (output->file)
		fclose(output->file);
	if (output->temporary)
		unlink(output->temporary);
	g_free(output->temporary);
	g_free(output->path);
	*output = (struct output){};
}

static bool give_name(struct output *output)
{
	g_autofree char *source = g_strdup_printf(OWN_DESCRIPTORS "%d", fileno(output->file));
	g_autofree char *folder = g_path_get_dirname(output->path);
	g_autofree char *unique = g_uuid_string_random();
	g_autofree char *name = g_strconcat(folder, "/.percall-", unique, NULL);

	if (linkat(AT_FDCWD, source, AT_FDCWD, name, AT_SYMLINK_FOLLOW))
		return false;
	output->temporary = g_steal_pointer(&name);
	return true;
}

/* Sets errno if it fails. */
static bool finish(struct output *output)
{
	if (fflush(output->file) || ferror(output->file))
		return false;
	if (!output->replaces)
		return !fclose(g_steal_pointer(&output->file));

	/* A crash must not leave the new name with no data. With nothing to lose, skip the wait. */
	if (!access(output->path, F_OK) && fdatasync(fileno(output->file)) && errno != EINVAL)
		return false;
	return (output->temporary || give_name(output)) && !fclose(g_steal_pointer(&output->file));
}

/* Writing takes time, in which another file may have turned up. */
static bool put_in_place(struct output *output, GError **error)
{
	if (!output_may_replace(output->path, output->is_report, error))
		return false;
	if (rename(output->temporary, output->path))
		return cannot_write(output->path, errno, error);
	g_clear_pointer(&output->temporary, g_free);
	return true;
}

bool output_commit(struct output *output, GError **error)
{
	bool good = finish(output) || cannot_write(output->path, errno ?: EIO, error);

	if (good && output->replaces)
		good = put_in_place(output, error);
	output_abandon(output);
	return good;
}

bool output_check(const char *path, GError **error)
{
	struct output output;

	/* Opening a pipe would wait for its reader, and closing it would send the reader away. */
	if (named_descriptor(path) < 0 && output_is_stream(path))
		return !access(path, W_OK) || cannot_write(path, errno, error);
	if (!output_open(&output, path, error))
		return false;

	/* One byte shows whether there is any room. */
	if (output.replaces && (fputc(0, output.file) == EOF || fflush(output.file))) {
		cannot_write(path, errno, error);
		output_abandon(&output);
		return false;
	}
	output_abandon(&output);
	return true;
}
