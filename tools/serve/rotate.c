// SPDX-License-Identifier: MIT
/* Rotating profiles. Only files named as this one names them are counted, or ever deleted. */
#include "tools/serve/rotate.h"
#include "tools/profile/file.h"
#include "tools/util/message.h"
#include "tools/util/output.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define OUR_NAMES "^percall-\\d{8}T\\d{6}\\.\\d{6}Z-\\d+\\.prof$"

/* Names sort by time. */
static char *next_path(const struct rotation *rotation)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_utc();
	g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%S.%fZ");

	return g_strdup_printf("%s/percall-%s-%d.prof", rotation->folder, time, getpid());
}

bool rotation_prepare(const struct rotation *rotation, GError **error)
{
	g_autofree char *path = next_path(rotation);

	if (g_mkdir_with_parents(rotation->folder, 0700))
		return fail(error, "cannot make the folder %s: %s", rotation->folder,
			    g_strerror(errno));
	return output_check(path, error);
}

static int newest_first(const void *a, const void *b)
{
	return strcmp(*(char *const *)b, *(char *const *)a);
}

static bool make_room(const struct rotation *rotation, uint64_t used, GError **error)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GRegex) ours =
		g_regex_new(OUR_NAMES, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
	g_autoptr(GDir) folder = g_dir_open(rotation->folder, 0, error);
	const char *name;

	if (!folder)
		return false;
	while ((name = g_dir_read_name(folder)))
		if (g_regex_match(ours, name, 0, NULL))
			g_ptr_array_add(paths, g_build_filename(rotation->folder, name, NULL));
	g_ptr_array_sort(paths, newest_first);

	for (guint i = 0; i < paths->len; i++) {
		const char *path = paths->pdata[i];
		struct stat status;

		if (lstat(path, &status) || !S_ISREG(status.st_mode))
			continue;
		used += status.st_size;
		if (used > rotation->cap_bytes && unlink(path) && errno != ENOENT)
			return fail(error, "cannot delete %s: %s", path, g_strerror(errno));
	}
	return true;
}

static bool save_bytes(const struct rotation *rotation, const char *bytes, size_t size,
		       GError **error)
{
	g_autofree char *path = next_path(rotation);
	struct output output;

	if (size > rotation->cap_bytes)
		return fail(error, "a profile of %zu bytes was not saved, since --max-size is less",
			    size);
	if (!make_room(rotation, size, error) || !output_open(&output, path, error))
		return false;
	fwrite(bytes, 1, size, output.file);
	return output_commit(&output, error);
}

bool rotation_save(struct rotation *rotation, struct profile *snapshot, GError **error)
{
	g_autoptr(profile_t) taken = snapshot;
	g_autoptr(profile_t) interval = profile_copy(snapshot);
	g_autofree char *bytes = NULL;
	size_t size;
	FILE *memory = open_memstream(&bytes, &size);

	if (!memory)
		return fail(error, "out of memory");
	if (rotation->saved)
		profile_subtract(interval, rotation->saved);
	if (interval->end == PROFILE_RUNNING)
		interval->end = PROFILE_DETACHED;
	profile_write(interval, memory);
	if (fclose(memory))
		return fail(error, "out of memory");
	if (!save_bytes(rotation, bytes, size, error))
		return false;
	profile_free(rotation->saved);
	rotation->saved = g_steal_pointer(&taken);
	return true;
}
