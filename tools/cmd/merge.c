// SPDX-License-Identifier: MIT
/* percall merge */
#include "tools/cmd/commands.h"
#include "tools/merge/merge.h"
#include "tools/profile/file.h"
#include "tools/util/heap.h"
#include "tools/util/message.h"
#include "tools/util/options.h"
#include "tools/util/output.h"

#include <math.h>

/* More would only wait for their turn at the sum. */
#define MOST_READERS 4

struct job {
	struct merger *merger;
	GError *error; /* the first */
};

static void add_file(void *path, void *context)
{
	g_autoptr(profile_t) profile = NULL;
	g_autoptr(GError) error = NULL;
	struct job *job = context;

	if (g_atomic_pointer_get(&job->error))
		return;
	profile = profile_load(path, &error);
	if ((!profile || !merger_add(job->merger, profile, path, &error)) &&
	    g_atomic_pointer_compare_and_exchange(&job->error, NULL, error))
		error = NULL;
}

static bool add_files(struct merger *merger, char **paths, GError **error)
{
	struct job job = { .merger = merger };
	GThreadPool *readers = g_thread_pool_new(
		add_file, &job, MIN(g_get_num_processors(), MOST_READERS), false, NULL);

	heap_keep_pages();

	/* The first is what the others are held against. */
	add_file(*paths, &job);
	while (*++paths)
		if (!g_thread_pool_push(readers, *paths, NULL))
			g_error("cannot start a thread");
	g_thread_pool_free(readers, false, true);
	if (job.error)
		g_propagate_error(error, job.error);
	return !job.error;
}

static bool merge_files(char **paths, const char *output, const char *rate, GError **error)
{
	g_autoptr(profile_t) result = NULL;
	struct merger *merger;
	double mhz = 0;

	if (!output || !*paths)
		return fail(error, "usage: percall merge -o OUT FILE...");
	if (!options_number("--tick-mhz", rate, "MHz", 1, 1e5, &mhz, error) ||
	    !output_check(output, error))
		return false;

	merger = merger_new(llround(mhz * 1e6));
	if (add_files(merger, paths, error))
		result = merger_result(merger);
	merger_free(merger);
	return result && profile_save(result, output, error);
}

int cmd_merge(int argc, char **argv)
{
	g_autofree char *output = NULL;
	g_autofree char *rate = NULL;
	const GOptionEntry entries[] = {
		OPTION_WORD("output", 'o', &output, "Save the sum as OUT", "OUT"),
		OPTION_WORD("tick-mhz", 0, &rate,
			    "Convert ticks to this rate, for machines whose clocks differ", "MHZ"),
		{},
	};
	const struct usage usage = {
		.operands = "FILE...",
		.summary = "Adds up profiles, such as an MPI job's ranks, and keeps their spread.",
		.entries = entries,
	};
	g_autoptr(GError) error = NULL;

	if (!options_parse(&usage, &argc, &argv, &error) ||
	    !merge_files(argv, output, rate, &error))
		return report_error(error);
	return 0;
}
