// SPDX-License-Identifier: MIT
/*
 * describe OUT <TEXT: saves a profile with exactly the figures given, at one tick a nanosecond.
 * Each line is a keyword and its words, quoted as in the shell; names may have C escapes,
 * and a signature after a |.
 *
 *   path CALLS SELF[,SELF...] NAME...	a path in the current thread; a new function goes in the
 *					current module. "fold" is the same for recursion.
 *   call TICKS WEIGHT [CAUSE]		calls of the last path's function, for its histogram
 *   error TICKS, flags N, missed EVENT_NUMBER, off NS, slow TICKS, span START_NS DURATION_NS
 *					more about the last path
 */
#include "tools/profile/file.h"
#include "tools/util/message.h"
#include "tools/util/options.h"

static struct profile *profile;
static uint32_t module, process, thread, path;

static uint64_t number(const char *text)
{
	return g_ascii_strtod(text, NULL);
}

static uint32_t function_named(const char *escaped)
{
	g_autofree char *name = g_strcompress(escaped);

	char *signature = strchr(name, '|');

	if (signature)
		*signature++ = '\0';
	return profile_function(profile, module, name, signature, g_str_hash(escaped));
}

/* "NAME@PATH" is in a module of its own. */
static uint32_t function_of(const char *word)
{
	g_auto(GStrv) parts = g_strsplit(word, "@/", 2);
	uint32_t current = module, function;

	if (parts[1])
		module = profile_module(profile, strstr(word, "@/") + 1, "");
	function = function_named(parts[0]);
	module = current;
	return function;
}

static void add_path(char **words, bool folded)
{
	g_auto(GStrv) costs = g_strsplit(words[1], ",", -1);

	path = PROFILE_NONE;
	for (char **name = words + 2; *name; name++)
		path = (folded && !name[1] ? profile_folded_path : profile_path)(
			profile, thread, path, function_of(*name));
	if (profile->mode == PROFILE_SAMPLE) {
		profile->paths[path].samples += number(words[0]);
	} else {
		profile->paths[path].calls += number(words[0]);
		profile->paths[path].timed_calls += number(words[0]);
	}
	for (int event = 0; costs[event]; event++)
		profile_costs(profile, path)[event].self += number(costs[event]);
}

static void add_calls(char **words)
{
	uint32_t function = profile->paths[path].function;
	int cause = words[2] ? options_choice("cause", words[2], profile_cause_names, NULL) : -1;

	histogram_record(profile_histogram(profile, thread, function, PROFILE_TICKS),
			 number(words[0]), number(words[1]));
	if (cause < 0)
		return;
	profile->known_causes |= 1U << cause;
	histogram_record(profile_histogram(profile, thread, function, PROFILE_DISTURBED(cause)),
			 number(words[0]), number(words[1]));
}

static bool describe_path(const char *key, char **words)
{
	if (!strcmp(key, "path") || !strcmp(key, "fold")) {
		add_path(words, *key == 'f');
	} else if (!strcmp(key, "call")) {
		add_calls(words);
	} else if (!strcmp(key, "error")) {
		profile_costs(profile, path)->variance =
			(double)number(words[0]) * number(words[0]);
		profile->functions[profile->paths[path].function].flags |= FUNCTION_ESTIMATED;
	} else if (!strcmp(key, "flags")) {
		profile->functions[profile->paths[path].function].flags |= number(words[0]);
	} else if (!strcmp(key, "missed")) {
		profile->paths[path].missed |= 1U << number(words[0]);
	} else if (!strcmp(key, "off")) {
		profile->paths[path].off_cpu_ns = number(words[0]);
	} else if (!strcmp(key, "slow")) {
		profile_add_slow_call(
			profile, &(struct profile_slow_call){ .path = path,
							      .ticks = number(words[0]),
							      .causes = 1 << PROFILE_PREEMPTED });
	} else if (!strcmp(key, "span")) {
		profile_add_span(profile,
				 &(struct profile_span){ .thread = thread,
							 .function = profile->paths[path].function,
							 .start_ns = number(words[0]),
							 .duration_ns = number(words[1]) });
	} else {
		return false;
	}
	return true;
}

static bool describe_names(const char *key, char **words)
{
	g_autofree char *text = g_strcompress(words[0] && words[1] ? words[1] : "");
	uint32_t function;

	if (!strcmp(key, "module")) {
		module = profile_module(profile, words[0], words[1]);
	} else if (!strcmp(key, "process")) {
		process = profile_process(profile, number(words[0]), text);
	} else if (!strcmp(key, "thread")) {
		thread = profile_thread(profile, process, number(words[0]), text);
	} else if (!strcmp(key, "skip")) {
		function = function_of(words[0]);
		profile->functions[function].flags |= FUNCTION_SKIPPED;
		profile->functions[function].skip_reason = profile_string(profile, text);
	} else if (!strcmp(key, "event")) {
		profile_event(profile, words[0]);
		if (words[1])
			profile->events[profile->nr_events - 1].coverage =
				g_ascii_strtod(words[1], NULL);
	} else {
		return false;
	}
	return true;
}

static bool describe_header(const char *key, const char *word)
{
	g_autofree char *text = g_strcompress(word);

	if (!strcmp(key, "mode")) {
		profile->mode = options_choice("mode", word, profile_mode_names, NULL);
		profile->off_cpu_unknown = profile->mode == PROFILE_SAMPLE;
	} else if (!strcmp(key, "hz")) {
		profile->tick_hz = number(word);
	} else if (!strcmp(key, "rank")) {
		profile->rank = number(word);
	} else if (!strcmp(key, "signal")) {
		profile->end = PROFILE_SIGNALED;
		profile->end_status = number(word);
	} else if (!strcmp(key, "overhead")) {
		profile->overhead_ticks = number(word);
	} else if (!strcmp(key, "command")) {
		profile->command = profile_string(profile, text);
	} else if (!strcmp(key, "note")) {
		profile_note(profile, "%s", text);
	} else {
		return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	char line[8192];

	profile = profile_new();
	profile->mode = PROFILE_EXACT;
	profile->source = "perf";
	profile->command = "./app";
	profile->tick_hz = 1000000000;
	profile->start_ns = 1700000000000000000;
	profile->duration_ns = 10000000000;
	profile->end = PROFILE_EXITED;
	module = profile_module(profile, "/opt/app", "");
	process = profile_process(profile, 100, "./app");
	thread = profile_thread(profile, process, 100, "app");

	while (fgets(line, sizeof(line), stdin)) {
		g_auto(GStrv) words = NULL;

		if (!g_shell_parse_argv(line, NULL, &words, NULL))
			continue;
		if (!words[1] ||
		    (!describe_path(words[0], words + 1) && !describe_names(words[0], words + 1) &&
		     !describe_header(words[0], words[1])))
			g_error("bad line: %s", line);
	}
	return argc == 2 && profile_save(profile, argv[1], &error) ? 0 : EXIT_TROUBLE;
}
