/* SPDX-License-Identifier: MIT */
/*
 * Output files. A file is written beside its place, for its owner only, and renamed into it when
 * whole. So a failure never harms the file that was there, and a symbolic link is replaced, never
 * followed. Devices, pipes, /dev/stdout and /dev/fd/N are written in place. NULL or "-" is stdout.
 */
#ifndef TOOLS_UTIL_OUTPUT_H
#define TOOLS_UTIL_OUTPUT_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#define OUTPUT_DEFAULT_NAME "percall.out"

struct output {
	FILE *file;
	char *path;
	char *temporary; /* its name meanwhile, if it has one */
	bool replaces;	 /* it is no stream */
};

/* Finds out now, leaving nothing behind, whether @path could be written later. */
bool output_check(const char *path, GError **error);

/* True if @path is a stream, which can take only one profile: don't save to it along the way. */
bool output_is_stream(const char *path);

bool output_open(struct output *output, const char *path, GError **error);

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
