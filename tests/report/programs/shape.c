// SPDX-License-Identifier: MIT
/*
 * shape OUT SHAPE SIZE: saves a profile that is extreme in one way. Every function has histograms
 * and slow calls, in each thread.
 *
 *   deep	one chain of SIZE functions
 *   wide	SIZE functions under one caller, which all call one more
 *   threads	SIZE threads that run the same 100 functions
 *   processes	the same, each in a process of its own
 *   names	SIZE instances of templates, with names of 2 KB that differ near their ends
 */
#include "tools/profile/file.h"

#define SHARED_FUNCTIONS 100
#define TEMPLATE_DEPTH 40

static struct profile *profile;
static GRand *dice;
static const char *prefix = "step_", *suffix = "";

static uint32_t add_path(uint32_t thread, uint32_t parent, uint32_t number)
{
	g_autofree char *name = g_strdup_printf("%s%u%s", prefix, number, suffix);
	uint32_t function = profile_function(profile, 0, name, NULL, 0x1000 + 64ULL * number);
	uint32_t path = profile_path(profile, thread, parent, function);
	struct histogram *histogram = profile_histogram(profile, thread, function, PROFILE_TICKS);
	struct profile_slow_call slowest = { .path = path };

	for (int call = 0; call < 8; call++) {
		uint64_t ticks = g_rand_int_range(dice, 100, 200 << call);

		histogram_record(histogram, ticks, 1);
		profile_costs(profile, path)->self += ticks;
		slowest.ticks = MAX(slowest.ticks, ticks);
	}
	profile->paths[path].calls = profile->paths[path].timed_calls = 8;
	profile_add_slow_call(profile, &slowest);
	return path;
}

static void add_thread(int32_t pid, int32_t tid, uint32_t width)
{
	g_autofree char *name = g_strdup_printf("worker-%d", tid);
	uint32_t thread =
		profile_thread(profile, profile_process(profile, pid, "./odd"), tid, name);
	uint32_t root = add_path(thread, PROFILE_NONE, 0);

	for (uint32_t i = 2; i < width; i++)
		add_path(thread, add_path(thread, root, i), 1);
}

static char *template_prefix(void)
{
	GString *name = g_string_new("app::detail::visitor<");

	for (int i = 0; i < TEMPLATE_DEPTH; i++)
		g_string_append(name, "std::pair<std::basic_string<char> const, ");
	g_string_append(name, "int");
	for (int i = 0; i < TEMPLATE_DEPTH; i++)
		g_string_append(name, " >");
	return g_string_free(g_string_append(name, ", app::tag_"), false);
}

int main(int argc, char **argv)
{
	const char *shape = argc == 4 ? argv[2] : "";
	int32_t size = argc == 4 ? strtol(argv[3], NULL, 10) : 0;

	dice = g_rand_new_with_seed(1);
	profile = profile_new();
	profile->mode = PROFILE_EXACT;
	profile->source = "perf";
	profile->command = "./odd";
	profile->tick_hz = 2596000000;
	profile->duration_ns = 60000000000;
	profile->known_causes = 1 << PROFILE_PREEMPTED;
	profile->end = PROFILE_EXITED;
	profile_module(profile, "/opt/odd", "");

	if (!strcmp(shape, "deep")) {
		add_thread(1, 1, 0);
		for (uint32_t i = 1, path = 0; i < (uint32_t)size; i++)
			path = add_path(0, path, i);
	} else if (!strcmp(shape, "wide")) {
		add_thread(1, 1, size);
	} else if (!strcmp(shape, "names")) {
		prefix = template_prefix();
		suffix = ">::visit";
		add_thread(1, 1, size);
	} else if (!strcmp(shape, "threads") || !strcmp(shape, "processes")) {
		for (int32_t id = 1; id <= size; id++)
			add_thread(*shape == 'p' ? id : 1, id, SHARED_FUNCTIONS);
	} else {
		return 2;
	}
	return !profile_save(profile, argv[1], NULL);
}
