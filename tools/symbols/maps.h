/* SPDX-License-Identifier: MIT */
/* What a process has mapped as code, and the binaries behind it. */
#ifndef TOOLS_SYMBOLS_MAPS_H
#define TOOLS_SYMBOLS_MAPS_H

#include "tools/symbols/symbols.h"

/**
 * struct mapping - one executable range of a process
 * @path:	as the process sees it; "[vdso]" and the like; "" for anonymous memory, unless the
 *		process has moved a file's code there
 * @inode:	0 if unknown
 * @binary:	NULL unless it maps an ELF file that could be opened
 * @bias:	run-time address minus file address, if there is a @binary
 */
struct mapping {
	uint64_t start, end, offset;
	uint64_t inode;
	const char *path;
	struct binary *binary;
	uint64_t bias;
};

/*
 * Sorted by address, with no overlaps. Zeroed memory is an empty set. With @names_only, a file that
 * is gone is read from memory even if its code has been written to there, as by another's probes.
 */
struct maps {
	struct mapping *mappings;
	size_t count;
	bool names_only;
};

/*
 * Opens @path as process @pid sees it: in its own root and mount namespace, and even if the file
 * was deleted or replaced since; at worst it is read from memory. Once the process is gone, @path
 * is taken as our own. A file whose inode is not @inode is refused. If that is 0, a file that the
 * process was seen to load by this path comes before the one that is there now.
 */
struct binary *binary_open_in(pid_t pid, const char *path, uint64_t inode, GError **error);

/*
 * Opens a regular file for reading, inside the root of @pid or, given 0, our own. Or -1 and errno.
 */
int open_in_root(pid_t pid, const char *path);

/* Whether a path means the same to @pid as to us. */
bool shares_our_files(pid_t pid);

/* Lays what @pid has mapped now over @maps. Ranges that it has since unmapped stay. */
bool maps_read(struct maps *maps, pid_t pid);

/* The same for the ranges that start from @low to @high. */
bool maps_read_between(struct maps *maps, pid_t pid, uint64_t low, uint64_t high);

/* Adds one range of @pid in place of whatever it overlaps. Fills in its binary and bias. */
void maps_add(struct maps *maps, pid_t pid, const struct mapping *mapping);

/* The mapping that holds @address, valid until @maps changes; or NULL. */
const struct mapping *maps_find(const struct maps *maps, uint64_t address);

void maps_copy(struct maps *to, const struct maps *from);
void maps_clear(struct maps *maps);

#endif
