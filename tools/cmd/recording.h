/* SPDX-License-Identifier: MIT */
/* A session that is recorded to a file: what run and attach have in common. */
#ifndef TOOLS_CMD_RECORDING_H
#define TOOLS_CMD_RECORDING_H

#include "tools/session/signals.h"

#include <stdio.h>

/**
 * struct recording - where to save, and for how long to go on
 * @output:	the pattern given with -o, or NULL
 * @seconds:	0 for no limit
 * @summarize:	prints the closing table, unless @quiet
 */
struct recording {
	char *output;
	gboolean quiet;
	double seconds;
	void (*summarize)(const struct profile *profile, FILE *out);

	/* private: */
	struct signals signals;
};

/* For a command's table of options. */
#define RECORDING_OPTIONS(recording)                                                     \
	OPTION_WORD("output", 'o', &(recording)->output,                                 \
		    "Where to save (percall.out); %p, %r, %h: pid, rank, host", "FILE"), \
		OPTION_FLAG("quiet", 'q', &(recording)->quiet, "Print no table at the end")

/*
 * Checks the output and takes over the signals. Call before the session starts, with a @pid of -1
 * if the process is yet to be made.
 */
bool recording_prepare(struct recording *recording, pid_t pid, GError **error);

/*
 * Runs @session to its end, saving along the way, and tells the user how it went. Returns false if
 * there were figures and they could not be saved.
 */
bool recording_run(struct recording *recording, struct session *session);

#endif
