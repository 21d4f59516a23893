// SPDX-License-Identifier: MIT
/* The options that say what to measure. */
#include "tools/session/settings.h"
#include "tools/util/message.h"
#include "tools/util/options.h"

#include <math.h>

#define OPTION_PARSER(name)                                                                  \
	static gboolean name(G_GNUC_UNUSED const char *option, const char *text, void *data, \
			     G_GNUC_UNUSED GError **error)

OPTION_PARSER(parse_mode)
{
	static const char *const modes[] = { "auto", "exact", "sample", NULL };
	struct session_settings *settings = data;
	int mode = options_choice("mode", text, modes, error);

	if (mode < 0)
		return false;
	settings->mode = mode;
	settings->mode_given = true;
	return true;
}

/* As with perf, -e may be given several times. */
OPTION_PARSER(parse_events)
{
	struct session_settings *settings = data;
	g_autofree char *before = settings->events;

	settings->events = before ? g_strconcat(before, ",", text, NULL) : g_strdup(text);
	return true;
}

OPTION_PARSER(parse_overhead)
{
	struct session_settings *settings = data;

	settings->overhead_given = true;
	return options_number("--overhead", text, "%", 0, 10000, &settings->overhead_percent,
			      error);
}

OPTION_PARSER(parse_frequency)
{
	struct session_settings *settings = data;
	double hz;

	if (!options_number("-F", text, "Hz", 1, 100000, &hz, error))
		return false;
	settings->frequency_hz = hz;
	return true;
}

OPTION_PARSER(parse_max_paths)
{
	struct session_settings *settings = data;
	double paths;

	if (!options_number("--max-paths", text, NULL, 16, 1 << 24, &paths, error))
		return false;
	settings->max_paths = paths;
	return true;
}

OPTION_PARSER(parse_trace)
{
	struct session_settings *settings = data;
	double seconds;

	settings->trace = true;
	if (!text || !strcmp(text, "0"))
		return true;
	/* A bare number would be ambiguous. */
	if (!options_number("", text, NULL, 0, 1e9, &seconds, NULL) &&
	    options_seconds("", text, 0, 1e9, &seconds, NULL)) {
		settings->trace_threshold_ns = llround(seconds * 1e9);
		return true;
	}
	return fail(error,
		    "--trace takes a time with its unit, as in --trace=10us, not '%s'; "
		    "put -- before a program",
		    text);
}

static gboolean reconcile(G_GNUC_UNUSED GOptionContext *context, G_GNUC_UNUSED GOptionGroup *group,
			  void *data, GError **error)
{
	struct session_settings *settings = data;

	if (settings->all_cpus || settings->blocked) {
		if (settings->mode_given && settings->mode != SESSION_SAMPLE)
			return fail(error, "%s works only with --mode sample",
				    settings->all_cpus ? "-a" : "--blocked");
		settings->mode = SESSION_SAMPLE;
		settings->mode_given = true;
	}
	if (settings->mode == SESSION_SAMPLE && settings->trace)
		return fail(error, "--trace records calls, which sampling does not see");
	return true;
}

struct shared_options session_options(struct session_settings *settings)
{
	const GOptionEntry entries[] = {
		{ "mode", 0, 0, G_OPTION_ARG_CALLBACK, parse_mode,
		  "auto (the default), exact or sample", "MODE" },
		{ "event", 'e', 0, G_OPTION_ARG_CALLBACK, parse_events,
		  "Events to count; 'percall list' names them", "EVENT,..." },
		{ "source", 0, 0, G_OPTION_ARG_STRING, &settings->source,
		  "module, perf or clock; by default the best", "SOURCE" },
		{ "only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings->only,
		  "Probe only these functions or modules", "GLOB" },
		{ "skip", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings->skip,
		  "Leave these functions or modules alone", "GLOB" },
		{ "overhead", 0, 0, G_OPTION_ARG_CALLBACK, parse_overhead,
		  "Take out probes to stay within this; 0 for no limit", "PCT%" },
		{ "frequency", 'F', 0, G_OPTION_ARG_CALLBACK, parse_frequency, "Samples a second",
		  "HZ" },
		{ "all-cpus", 'a', 0, G_OPTION_ARG_NONE, &settings->all_cpus,
		  "Sample the whole machine", NULL },
		{ "blocked", 0, 0, G_OPTION_ARG_NONE, &settings->blocked,
		  "Sample the time spent blocked too", NULL },
		{ "trace", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, parse_trace,
		  "Keep a timeline of calls; --trace=10us for longer ones only", "TIME" },
		{ "max-paths", 0, 0, G_OPTION_ARG_CALLBACK, parse_max_paths,
		  "Call paths to keep apart before merging them", "COUNT" },
		{},
	};

	return (struct shared_options){ .entries = g_memdup2(entries, sizeof(entries)),
					.data = settings,
					.check = reconcile };
}

void session_settings_clear(struct session_settings *settings)
{
	g_free(settings->events);
	g_free(settings->source);
	g_strfreev(settings->only);
	g_strfreev(settings->skip);
	*settings = (struct session_settings){};
}
