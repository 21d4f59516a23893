/* SPDX-License-Identifier: MIT */
/* What to measure: the options that run, attach, top and serve share. */
#ifndef TOOLS_SESSION_SETTINGS_H
#define TOOLS_SESSION_SETTINGS_H

#include "tools/util/options.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum session_mode {
	SESSION_AUTO,
	SESSION_EXACT,
	SESSION_SAMPLE
};

/* All zeros are the defaults. */
struct session_settings {
	enum session_mode mode;
	bool mode_given;	   /* if not, a program that cannot take probes is sampled */
	char *events;		   /* -e, or NULL */
	char *source;		   /* --source, or NULL */
	char **only;		   /* NULL-ended globs, or NULL */
	char **skip;		   /* the same */
	double overhead_percent;   /* 0: no budget */
	bool overhead_given;	   /* if not, attaching sets 10% */
	unsigned int frequency_hz; /* -F; 0: the default */
	gboolean all_cpus;	   /* -a; implies SESSION_SAMPLE */
	gboolean blocked;	   /* implies SESSION_SAMPLE */
	bool trace;
	uint64_t trace_threshold_ns; /* the shortest call kept in the timeline */
	unsigned int max_paths;	     /* 0: the default */
};

/* An option group, for struct usage's @shared, that fills in @settings. */
struct shared_options session_options(struct session_settings *settings);

void session_settings_clear(struct session_settings *settings);

#endif
