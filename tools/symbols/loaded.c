// SPDX-License-Identifier: MIT
/* Opens the files of a process as it sees them, and finds those that no path leads to any more. */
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

static int open_entry(pid_t pid, const char *entry, uint64_t inode)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, entry);

	return if_inode(open_in_root(0, path), inode);
}

/* A descriptor that the process still has of the file in @code. Its other files are not opened. */
static int open_held(pid_t pid, const struct region *code)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
	g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
	const char *number;
	int fd = -1;

	while (fd < 0 && descriptors && (number = g_dir_read_name(descriptors))) {
		g_autofree char *link = g_build_filename(folder, number, NULL);
		g_autofree char *target = g_file_read_link(link, NULL);

		if (!g_strcmp0(target, code->path))
			fd = if_inode(open_in_root(0, link), code->inode);
	}
	return fd;
}

/* Only root may open a mapping. */
static int open_mapped(pid_t pid, const struct region *code)
{
	g_autofree char *entry =
		g_strdup_printf("map_files/%" PRIx64 "-%" PRIx64, code->start, code->end);
	int fd = open_entry(pid, entry, code->inode);

	return fd < 0 ? open_held(pid, code) : fd;
}

/* One system call, where opening it safely takes seven. */
static struct binary *opened_before(pid_t pid, const char *path, uint64_t inode)
{
	g_autofree char *inside = g_strdup_printf("/proc/%d/root%s", pid, path);
	struct stat status;

	return !stat(inside, &status) && status.st_ino == inode ? binary_cached(&status, path)
								: NULL;
}

/* Closes @fd. */
static struct binary *adopt(int fd, const char *path, pid_t pid, GError **error)
{
	struct binary *binary = binary_open_fd(fd, path, pid, error);

	close(fd);
	return binary;
}

static const char *without_deleted(const char *path)
{
	g_autofree char *name = g_strdup(path);

	if (g_str_has_suffix(name, DELETED))
		name[strlen(name) - strlen(DELETED)] = '\0';
	return intern_string(name);
}

/* The latest file that a process was seen to have loaded by some path. */
struct sighting {
	pid_t pid;
	uint64_t inode;
	struct binary *binary;
};

static struct sighting *sighting_of(const char *path, bool add)
{
	static GHashTable *by_path;
	struct sighting *sighting;

	if (!by_path)
		by_path = g_hash_table_new(NULL, NULL);
	sighting = g_hash_table_lookup(by_path, path);
	if (!sighting && add) {
		sighting = g_new0(struct sighting, 1);
		g_hash_table_insert(by_path, (void *)path, sighting);
	}
	return sighting;
}

/* From the best source to the worst: the file itself, what was read of it earlier, and memory. */
static struct binary *open_unlinked(pid_t pid, const char *path, uint64_t inode, bool names_only)
{
	const struct sighting *sighting = sighting_of(path, false);
	struct region region, head = {}, code = {};
	int fd = open_entry(pid, "exe", inode);
	g_autofree char *text = fd < 0 ? proc_maps(pid) : NULL;
	struct binary *binary;

	for (char *rest = text; !code.end && proc_next_region(&rest, &region);) {
		if (region.inode == inode && !region.offset)
			head = region;
		if (region.inode == inode && region.executable)
			code = region;
	}
	/* The number of a descriptor makes a poor name. */
	if (code.end && (g_str_has_prefix(path, "/proc/") || g_str_has_prefix(path, "/dev/fd/")))
		path = without_deleted(code.path);
	if (code.end)
		fd = open_mapped(pid, &code);
	if (fd >= 0)
		return adopt(fd, path, pid, NULL);
	if (!code.end)
		return NULL;

	/* An inode's number is soon used again, perhaps for the same path. */
	binary = sighting && sighting->inode == inode ? sighting->binary : NULL;
	if (binary && (names_only || !binary->altered) && image_matches(binary, pid, &code))
		return binary;
	return head.end ? image_read(pid, path, &head, &code, names_only) : NULL;
}

static struct binary *find(pid_t pid, const char *path, uint64_t inode, bool names_only,
			   GError **error)
{
	struct binary *binary = opened_before(pid, path, inode);
	int fd, cause;

	if (binary)
		return binary;
	fd = if_inode(open_in_root(pid, path), inode);
	if (fd < 0)
		fd = if_inode(open_in_root(0, path), inode);
	if (fd >= 0)
		return adopt(fd, path, pid, error);
	cause = errno;
	binary = inode ? open_unlinked(pid, path, inode, names_only) : NULL;
	if (!binary)
		fail(error, "cannot open %s: %s", path,
		     cause == ESTALE ? "it was replaced after it was loaded" : g_strerror(cause));
	return binary;
}

struct binary *binary_open_loaded(pid_t pid, const char *path, uint64_t inode, bool names_only,
				  GError **error)
{
	const char *name = without_deleted(path);
	const struct sighting *sighting = sighting_of(name, false);
	struct binary *binary;

	if (!inode && sighting && sighting->pid == pid)
		return sighting->binary;
	binary = find(pid, name, inode, names_only, error);
	if (binary && inode)
		*sighting_of(name, true) = (struct sighting){ pid, inode, binary };
	return binary;
}

struct binary *binary_open_in(pid_t pid, const char *path, uint64_t inode, GError **error)
{
	return binary_open_loaded(pid, path, inode, false, error);
}
