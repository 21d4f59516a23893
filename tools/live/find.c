// SPDX-License-Identifier: MIT
/* Finds the segment of a running process through /proc, which lets in only who may debug it. */
#include "tools/live/internal.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"
#include "tools/util/task.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAPPED_NAME "/memfd:" SEGMENT_NAME

/**
 * struct sighting - a segment in a process's memory map
 * @tool:	the "percall run" that made it, or 0
 */
struct sighting {
	char range[40];
	unsigned long inode;
	pid_t tool;
};

static bool find_mapping(pid_t pid, struct sighting *found)
{
	g_autofree char *maps = proc_maps(pid);
	struct region region;

	for (char *lines = maps; proc_next_region(&lines, &region);) {
		const char *rest = g_str_has_prefix(region.path, MAPPED_NAME)
					   ? region.path + strlen(MAPPED_NAME)
					   : "";

		if (*rest != ' ' && *rest != ':')
			continue;
		g_snprintf(found->range, sizeof(found->range), "%lx-%lx", region.start, region.end);
		found->inode = region.inode;
		found->tool = *rest == ':' ? g_ascii_strtoll(rest + 1, NULL, 10) : 0;
		/* A tool maps the segments of others. */
		if (found->tool != pid)
			return true;
	}
	return false;
}

bool live_present(pid_t pid)
{
	struct sighting sighting;

	return find_mapping(pid, &sighting);
}

/*
 * Opens @path if it is that segment. The process chooses what is there, so nothing is opened for
 * real until it is known to be a memfd, and one that cannot shrink under a reader.
 */
static int open_segment(const char *path, unsigned long inode)
{
	int handle = open(path, O_PATH | O_CLOEXEC), fd = -1;
	g_autofree char *own = g_strdup_printf("/proc/self/fd/%d", handle);
	g_autofree char *target = handle < 0 ? NULL : g_file_read_link(own, NULL);
	struct stat status;

	if (target && g_str_has_prefix(target, MAPPED_NAME) && !fstat(handle, &status) &&
	    S_ISREG(status.st_mode) && !status.st_nlink && status.st_ino == inode &&
	    status.st_size >= SEGMENT_HEADER_BYTES)
		fd = open(own, O_RDWR | O_CLOEXEC);
	if (handle >= 0)
		close(handle);
	if (fd >= 0 && (fcntl(fd, F_GET_SEALS) & (F_SEAL_SHRINK | INT_MIN)) != F_SEAL_SHRINK) {
		close(fd);
		return -1;
	}
	return fd;
}

static int open_from_descriptors(pid_t holder, unsigned long inode)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/fd", proc_live_thread(holder));
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
	const char *entry;
	int fd = -1;

	while (fd < 0 && entries && (entry = g_dir_read_name(entries))) {
		g_autofree char *path = g_build_filename(folder, entry, NULL);

		fd = open_segment(path, inode);
	}
	return fd;
}

bool live_is_own(pid_t pid)
{
	int fd = live_find(pid, NULL);
	struct segment_header *header = fd < 0 ? NULL : g_new0(struct segment_header, 1);
	bool own = header && pread(fd, header, offsetof(struct segment_header, used), 0) > 0 &&
		   (header->version != SEGMENT_VERSION || !header->owner ||
		    header->owner == task_inner_id(pid));

	g_free(header);
	if (fd >= 0)
		close(fd);
	return own;
}

int live_find(pid_t pid, GError **error)
{
	g_autofree char *mapped = NULL;
	struct sighting sighting;
	int fd;

	if (!find_mapping(pid, &sighting)) {
		fail(error, "process %d has no memory to record in: it may be out of descriptors",
		     pid);
		return -1;
	}
	fd = open_from_descriptors(sighting.tool ?: pid, sighting.inode);
	if (fd >= 0)
		return fd;
	mapped = g_strdup_printf("/proc/%d/map_files/%s", pid, sighting.range);
	fd = open_segment(mapped, sighting.inode);
	if (fd < 0)
		fail(error,
		     "the descriptor of the memory that process %d records in has been closed, and only root can do without it",
		     pid);
	return fd;
}
