// SPDX-License-Identifier: MIT
/*
 * grow OUT PATHS FUNCTIONS THREADS: saves a large profile of a made-up program, in which each
 * function has a few callees, so that the tree is some 15 to 25 calls deep. With 0 threads it is
 * one chain instead.
 */
#include "tools/profile/file.h"
#include "tools/util/index.h"

#define CALLEES 3
#define DEEPEST 24

static struct profile *profile;
static GRand *dice;

static uint32_t add_path(uint32_t thread, uint32_t parent, uint32_t function)
{
	uint32_t path = profile_path(profile, thread, parent, function);
	uint64_t calls = 1 + (g_rand_int(dice) >> g_rand_int_range(dice, 14, 32));

	profile->paths[path].calls = calls;
	profile->paths[path].timed_calls = MIN(calls, 100);
	profile_costs(profile, path)->self = calls * g_rand_int_range(dice, 20, 400);
	profile_costs(profile, path)->variance = calls > 100 ? calls * 1e3 : 0;
	return path;
}

static void grow(uint32_t thread, uint32_t parent, uint32_t function, uint32_t size, int depth)
{
	uint32_t path = add_path(thread, parent, function);

	size--;
	for (int i = 0; size; i++) {
		double share = g_rand_double_range(dice, 0.2, depth < DEEPEST ? 0.9 : 0.4);
		uint32_t part = i == CALLEES - 1 ? size : MAX(size * share, 1);

		grow(thread, path, (index_hash(function, 1) + i) % profile->nr_functions, part,
		     depth + 1);
		size -= part;
	}
}

int main(int argc, char **argv)
{
	uint32_t nr_paths, nr_functions, nr_threads, module, process;

	if (argc != 5)
		return 2;
	nr_paths = strtoul(argv[2], NULL, 10);
	nr_functions = strtoul(argv[3], NULL, 10);
	nr_threads = strtoul(argv[4], NULL, 10);
	if (!nr_functions)
		return 2;
	dice = g_rand_new_with_seed(1);
	profile = profile_new();
	profile->source = "perf";
	profile->command = "./large";
	profile->tick_hz = 2596000000;
	profile->tick_step = 26;
	profile->duration_ns = 60000000000;
	profile->end = PROFILE_EXITED;
	module = profile_module(profile, "/opt/large", "");
	process = profile_process(profile, 1, profile->command);
	profile_thread(profile, process, 1, "large");

	for (uint32_t i = 0; i < nr_functions; i++) {
		g_autofree char *name = g_strdup_printf("unit%u_step_%u", i % 97, i);
		struct histogram *histogram;

		profile_function(profile, module, name, NULL, 0x1000 + 64 * i);
		histogram = profile_histogram(profile, 0, i, PROFILE_TICKS);
		for (int call = 0; call < 60; call++)
			histogram_record(histogram, 26 * g_rand_int_range(dice, 1, 4 << call / 6),
					 60 - call);
	}
	for (uint32_t i = 0; i < nr_threads; i++)
		grow(profile_thread(profile, process, i + 1, "large"), PROFILE_NONE, 0,
		     nr_paths / nr_threads, 0);
	for (uint32_t i = 0, path = PROFILE_NONE; !nr_threads && i < nr_paths; i++)
		path = add_path(0, path, i % nr_functions);
	return !profile_save(profile, argv[1], NULL);
}
