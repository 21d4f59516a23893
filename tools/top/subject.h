/* SPDX-License-Identifier: MIT */
/* What top looks at: a saved profile, a running process or a program that it starts. */
#ifndef TOOLS_TOP_SUBJECT_H
#define TOOLS_TOP_SUBJECT_H

#include "tools/top/console.h"
#include "tools/top/feed.h"
#include "tools/top/options.h"

/* All zeros is no subject yet. */
struct subject {
	struct profile *saved;
	struct session *session;
	struct console *console; /* or NULL */
	bool launched;
	pid_t pid; /* 0 for a saved profile, or the whole machine */
};

bool subject_load(struct subject *subject, const char *path, GError **error);
bool subject_attach(struct subject *subject, const struct session_settings *settings, pid_t pid,
		    GError **error);

/* With @own_console, the program's output stays off the terminal until subject_close(). */
bool subject_launch(struct subject *subject, const struct session_settings *settings, char **argv,
		    bool own_console, GError **error);

struct feed *subject_feed(struct subject *subject, const struct top_options *options, bool eager,
			  const struct wish *wish);

/*
 * Ends a program that was launched, and leaves one that was attached to as it was. Then saves the
 * whole recording as @output, unless that is NULL.
 */
bool subject_close(struct subject *subject, const char *output, GError **error);

#endif
