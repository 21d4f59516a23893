// SPDX-License-Identifier: MIT
/* Follows the code that a process maps, and opens its files as that process sees them. */
#include "tools/symbols/maps.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/symbols/binary.h"
#include "tools/util/intern.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

#define DELETED " (deleted)"
#define PROC_PATH_MAX 96

/* Turns an O_PATH descriptor into a real one. Opening a device or a FIFO could act or block. */
static int reopen_regular(int handle)
{
	char path[PROC_PATH_MAX];
	int fd = -1, cause = EINVAL;
	struct stat status;

	if (handle < 0)
		return -1;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode)) {
		snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
		fd = open(path, O_RDONLY | O_CLOEXEC);
		cause = errno;
	}
	close(handle);
	errno = cause;
	return fd;
}

int open_in_root(pid_t pid, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	char root_path[PROC_PATH_MAX];
	int root, handle, cause;

	if (!pid)
		return reopen_regular(open(path, O_PATH | O_CLOEXEC));
	snprintf(root_path, sizeof(root_path), "/proc/%d/root", pid);
	root = open(root_path, O_PATH | O_CLOEXEC);
	if (root < 0)
		return -1;
	handle = syscall(SYS_openat2, root, path, &how, sizeof(how));
	/* Some container runtimes refuse openat2. */
	if (handle < 0 && (errno == ENOSYS || errno == EPERM))
		handle = openat(root, path + strspn(path, "/"), O_PATH | O_CLOEXEC);
	cause = errno;
	close(root);
	errno = cause;
	return reopen_regular(handle);
}

static bool same_as_ours(pid_t pid, const char *entry)
{
	char theirs[PROC_PATH_MAX], ours[PROC_PATH_MAX];
	struct stat a, b;

	snprintf(theirs, sizeof(theirs), "/proc/%d/%s", pid, entry);
	snprintf(ours, sizeof(ours), "/proc/self/%s", entry);
	return stat(theirs, &a) || stat(ours, &b) || (a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

bool shares_our_files(pid_t pid)
{
	return same_as_ours(pid, "ns/mnt") && same_as_ours(pid, "root");
}

/* Passes @fd on if it is the file meant, and closes it if not. */
static int if_inode(int fd, uint64_t inode)
{
	struct stat status;

	if (fd < 0 || !inode || (!fstat(fd, &status) && status.st_ino == inode))
		return fd;
	close(fd);
	errno = ESTALE;
	return -1;
}

/* Reaches a file that no path leads to. Only the executable is open to all; the rest need root. */
static int open_unlinked(pid_t pid, uint64_t inode)
{
	g_autofree char *text = NULL;
	char path[PROC_PATH_MAX];
	struct region region;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	fd = if_inode(open_in_root(0, path), inode);
	text = fd < 0 ? proc_maps(pid) : NULL;
	for (char *rest = text; fd < 0 && proc_next_region(&rest, &region);) {
		if (!region.executable || region.inode != inode)
			continue;
		snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
			 region.start, region.end);
		fd = open_in_root(0, path);
	}
	return fd;
}

/* One system call, where opening it safely takes seven. */
static struct binary *opened_before(pid_t pid, const char *path, uint64_t inode)
{
	g_autofree char *inside = g_strdup_printf("/proc/%d/root%s", pid, path);
	struct stat status;

	return !stat(inside, &status) && status.st_ino == inode ? binary_cached(&status, path)
								: NULL;
}

struct binary *binary_open_in(pid_t pid, const char *path, uint64_t inode, GError **error)
{
	g_autofree char *name = g_strdup(path);
	struct binary *binary;
	int fd, cause;

	if (g_str_has_suffix(name, DELETED))
		name[strlen(name) - strlen(DELETED)] = '\0';
	binary = opened_before(pid, name, inode);
	if (binary)
		return binary;
	fd = if_inode(open_in_root(pid, name), inode);
	if (fd < 0)
		fd = if_inode(open_in_root(0, name), inode);
	cause = errno;
	if (fd < 0 && inode)
		fd = open_unlinked(pid, inode);
	if (fd < 0) {
		fail(error, "cannot open %s: %s", name,
		     cause == ESTALE ? "it was replaced after it was loaded" : g_strerror(cause));
		return NULL;
	}
	binary = binary_open_fd(fd, name, pid, error);
	close(fd);
	return binary;
}

/* The index of the first mapping that ends after @address. */
static size_t first_after(const struct maps *maps, uint64_t address)
{
	size_t low = 0, high = maps->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (maps->mappings[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct mapping *maps_find(const struct maps *maps, uint64_t address)
{
	size_t at = first_after(maps, address);

	return at < maps->count && maps->mappings[at].start <= address ? &maps->mappings[at] : NULL;
}

static void find_binary(struct mapping *mapping, pid_t pid)
{
	mapping->binary = NULL;
	if (mapping->path[0] == '/' && mapping->path[1] != '/')
		mapping->binary = binary_open_in(pid, mapping->path, mapping->inode, NULL);
	else if (!strcmp(mapping->path, "[vdso]") && mapping->start > UINT32_MAX)
		mapping->binary = binary_vdso();
	if (mapping->binary &&
	    !binary_bias(mapping->binary, mapping->start, mapping->offset, &mapping->bias))
		mapping->binary = NULL;
}

void maps_add(struct maps *maps, pid_t pid, const struct mapping *mapping)
{
	size_t first = first_after(maps, mapping->start), last = first, count = 0;
	const struct mapping *old = maps_find(maps, mapping->start);
	const char *path = intern_string(mapping->path);
	struct mapping pieces[3];

	if (mapping->start >= mapping->end ||
	    (old && old->end >= mapping->end && old->path == path && old->inode == mapping->inode &&
	     old->start - old->offset == mapping->start - mapping->offset))
		return;
	while (last < maps->count && maps->mappings[last].start < mapping->end)
		last++;

	if (old && old->start < mapping->start) {
		pieces[count] = *old;
		pieces[count++].end = mapping->start;
	}
	pieces[count] = *mapping;
	pieces[count].path = path;
	find_binary(&pieces[count++], pid);
	if (last > first && maps->mappings[last - 1].end > mapping->end) {
		pieces[count] = maps->mappings[last - 1];
		pieces[count].offset += mapping->end - pieces[count].start;
		pieces[count++].start = mapping->end;
	}

	maps->mappings = g_renew(struct mapping, maps->mappings, maps->count + count);
	memmove(maps->mappings + first + count, maps->mappings + last,
		(maps->count - last) * sizeof(*pieces));
	memcpy(maps->mappings + first, pieces, count * sizeof(*pieces));
	maps->count += count - (last - first);
}

bool maps_read(struct maps *maps, pid_t pid)
{
	return maps_read_between(maps, pid, 0, UINT64_MAX);
}

bool maps_read_between(struct maps *maps, pid_t pid, uint64_t low, uint64_t high)
{
	g_autofree char *text = proc_maps_until(pid, high);
	struct region region;

	for (char *rest = text; proc_next_region(&rest, &region);) {
		const struct mapping mapping = { .start = region.start,
						 .end = region.end,
						 .offset = region.offset,
						 .inode = region.inode,
						 .path = region.path };

		if (region.executable && region.start >= low && region.start <= high)
			maps_add(maps, pid, &mapping);
	}
	return text;
}

void maps_copy(struct maps *to, const struct maps *from)
{
	g_free(to->mappings);
	to->mappings = g_memdup2(from->mappings, from->count * sizeof(*from->mappings));
	to->count = from->count;
}

void maps_clear(struct maps *maps)
{
	g_free(maps->mappings);
	*maps = (struct maps){};
}
