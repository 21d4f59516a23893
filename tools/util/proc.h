/* SPDX-License-Identifier: MIT */
/* Facts about processes, from /proc. A process that is gone gives NULL, -1 or nothing. */
#ifndef TOOLS_UTIL_PROC_H
#define TOOLS_UTIL_PROC_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The contents of /proc/@pid/@name. @size may be NULL. */
char *proc_read(pid_t pid, const char *name, size_t *size);

/* The number in the file at @path, under /proc/sys; or @otherwise. */
long proc_setting(const char *path, long otherwise);

/* Opens /proc/@pid/@name, close-on-exec. Or -1 and errno. */
int proc_open(pid_t pid, const char *name, int flags);

/* Opens descriptor @fd of @pid to read and write, but only if it is a file with no name anywhere.
 */
int proc_open_memfd(pid_t pid, int fd);

/* What follows "@field:" in /proc/@pid/status, and the first decimal number of that. */
char *proc_status(pid_t pid, const char *field);
long proc_status_number(pid_t pid, const char *field);

/* The letter that ps shows for a process or a thread; 'X' if it is gone. */
char proc_state(pid_t id);

/* From /proc/PID/stat. The times are in units of sysconf(_SC_CLK_TCK), and @started is since boot.
 */
struct proc_stat {
	uint64_t cpu, started, faults;
	unsigned int threads;
	pid_t parent;
};

/* Of a whole process, or of one thread. */
bool proc_stat(pid_t pid, struct proc_stat *stat);
bool proc_thread_stat(pid_t tid, struct proc_stat *stat);

bool proc_has_shadow_stack(pid_t pid);

/* Whether any of its threads has yet to exit. */
bool proc_is_alive(pid_t pid);

/* @pid itself, unless its main thread has exited: then only another's /proc shows its memory. */
pid_t proc_live_thread(pid_t pid);

/* A number that changes with each exec, where addresses are randomised, and not with fork; or 0. */
uint64_t proc_image(pid_t pid);

/* Whether it runs as @user, and gained no privileges at its last exec. */
bool proc_belongs_to(pid_t pid, uid_t user);

/* One line of /proc/PID/maps. @path is "" if it has none. */
struct region {
	uint64_t start, end, offset, inode;
	bool readable, writable, executable, shared;
	const char *path;
};

/* Its memory map as text, for proc_next_region(). */
char *proc_maps(pid_t pid);

/* The same, up to the first line past @address. The kernel is slow to print thousands. */
char *proc_maps_until(pid_t pid, uint64_t address);

/* Takes the next line off *@maps, which may be NULL. The path lives as long as that text. */
bool proc_next_region(char **maps, struct region *region);

/* The command line, as command_line() puts it; or else the name. */
char *proc_command(pid_t pid);

/* Arrays of pid_t. */
GArray *proc_all(void);
GArray *proc_threads(pid_t pid);
GArray *proc_children(pid_t pid);

/* The NULL-ended @argv as one line, with quotes where a shell would need them. */
char *command_line(char *const argv[]);

#endif
