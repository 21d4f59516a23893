// SPDX-License-Identifier: MIT
/* percall list: the events that this machine can count, each proved by opening it. */
#include "tools/cmd/commands.h"
#include "tools/events/events.h"
#include "tools/events/names.h"
#include "tools/events/probe.h"
#include "tools/stat/stat.h"
#include "tools/util/message.h"
#include "tools/util/options.h"

#include <stdio.h>

static gboolean show_all;

static const GOptionEntry entries[] = {
	OPTION_FLAG("all", 0, &show_all, "Also list what cannot be counted here"),
	{},
};

static const struct usage usage = {
	.operands = "[WORD | GLOB]...",
	.summary =
		"Lists the events and groups that -e takes on this machine, or those that match.",
	.entries = entries,
};

/**
 * struct listing - the state of the output
 * @heading:	of the section, until its first line is printed
 * @verdict:	the source for the whole section, or NULL to try each event
 */
struct listing {
	char **patterns;
	const char *heading;
	const char *verdict;
	unsigned int shown;
	unsigned int hidden;
};

static const char nowhere[] = "-";

/* Such as those of memory controllers, which no single thread can be charged with. */
static bool counts_for_cpus(const char *name)
{
	g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct percall_event));
	struct stat_target target = {};

	return strchr(name, '/') && !sched_getaffinity(0, sizeof(target.cpus), &target.cpus) &&
	       events_parse(name, true, events, NULL) &&
	       !stat_perf_try(&target, &g_array_index(events, struct percall_event, 0));
}

static const char *best_source(const char *events)
{
	for (int source = 0; source < PERCALL_SOURCES; source++)
		if (!probe_names(events, source))
			return percall_source_name(source);
	return counts_for_cpus(events) ? "stat" : nowhere;
}

static bool matches(char **patterns, const char *name)
{
	g_autofree char *lower = g_ascii_strdown(name, -1);

	for (char **pattern = patterns; *pattern; pattern++) {
		g_autofree char *word = g_strstrip(g_ascii_strdown(*pattern, -1));

		if (strstr(lower, word) || g_pattern_match_simple(word, lower))
			return true;
	}
	return !*patterns;
}

static void list_event(const char *name, const char *about, void *data)
{
	struct listing *listing = data;
	g_autofree char *line = NULL;
	const char *source;

	if (!matches(listing->patterns, name))
		return;
	source = listing->verdict ?: best_source(name);
	if (source == nowhere && !show_all) {
		listing->hidden++;
		return;
	}
	if (listing->heading)
		printf("%s%-28s %s\n", listing->shown ? "\n" : "", listing->heading, "SOURCE");
	listing->heading = NULL;
	listing->shown++;
	line = g_strdup_printf("  %-26s %-7s %s", name, source, about ?: "");
	puts(g_strchomp(line));
}

int cmd_list(int argc, char **argv)
{
	static const char *const headings[] = {
		[FAMILY_SHORT] = "EVENTS",
		[FAMILY_CACHE] = "CACHE EVENTS",
		[FAMILY_SYSFS] = "EVENTS OF THE KERNEL'S PMUS",
		[FAMILY_CPU] = "THIS CPU'S OWN EVENTS",
	};
	g_autoptr(GError) error = NULL;
	struct listing listing = {};

	if (!options_parse(&usage, &argc, &argv, &error))
		return report_error(error);
	listing.patterns = argv;

	for (enum event_family family = FAMILY_SHORT; family <= FAMILY_CPU; family++) {
		listing.heading = headings[family];
		/* Any raw code opens, and there are thousands. */
		listing.verdict = family == FAMILY_CPU ? best_source("instructions") : NULL;
		event_names_visit(family, list_event, &listing);
	}
	listing.heading = "GROUPS";
	listing.verdict = NULL;
	for (const struct event_group *group = event_groups; group->name; group++)
		list_event(group->name, group->about, &listing);

	if (listing.hidden)
		printf("%s%u %scannot be counted here: 'percall list --all' names them, 'percall doctor' says why.\n",
		       listing.shown ? "\n" : "", listing.hidden, listing.shown ? "more " : "");
	else if (!listing.shown)
		message("no event matches");
	return !listing.shown;
}
