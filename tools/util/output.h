/* SPDX-License-Identifier: MIT */
/*
 * Output files. A file is written beside its place, for its owner only, and renamed into it when
 * whole. So a failure never harms the file that was there, and a symbolic link is replaced, never
 * followed. Devices, pipes, /dev/stdout and /dev/fd/N are written in place. NULL or "-" is stdout.
 *
 * A profile replaces only a profile or an empty file, and a report replaces neither a profile nor a
 * program. A link is judged by the file that it leads to.
 */
#ifndef TOOLS_UTIL_OUTPUT_H
#define TOOLS_UTIL_OUTPUT_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#define OUTPUT_DEFAULT_NAME "percall.out"

/* The first bytes of every profile. */
#define OUTPUT_PROFILE_MAGIC "\x89percall"

struct output {
	FILE *file;
	char *path;
	char *temporary; /* its name meanwhile, if it has one */
	bool replaces;	 /* it is no stream */
	bool is_report;
};

/* Finds out now, leaving nothing behind, whether a profile could be saved at @path later. */
bool output_check(const char *path, GError **error);

/* The same for whatever @pattern may come to name, while the pid for its %p is not known. */
bool output_check_pattern(const char *pattern, GError **error);

/* Whether what is at @path now, if anything, may make way for a report, or else for a profile. */
bool output_may_replace(const char *path, bool is_report, GError **error);

/* True if @path is a stream, which can take only one profile: don't save to it along the way. */
bool output_is_stream(const char *path);

/* The first is for a profile, and the second for anything else. */
bool output_open(struct output *output, const char *path, GError **error);
bool output_open_report(struct output *output, const char *path, GError **error);

/* Puts the file in place, unless any write to it failed. Either way @output is closed. */
bool output_commit(struct output *output, GError **error);
void output_abandon(struct output *output);

/* This process's MPI rank, from the variables of Open MPI, PMIx, MPICH or Slurm; or -1. */
int output_rank(void);

/*
 * Expands %r (rank), %h (host), %p (@pid) and %% in @pattern; NULL means the default. In a job of
 * several ranks, a name with neither %r nor %p gets ".RANK" appended, so that no rank overwrites
 * another.
 */
char *output_name(const char *pattern, pid_t pid, GError **error);

#endif
