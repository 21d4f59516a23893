// SPDX-License-Identifier: MIT
/* Plans each binary that is named, and prints how that went; with -v, every refusal too. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tools/patch/plan.h"
#include "tools/util/message.h"

static void describe(const struct plan *plan, bool verbose, double seconds)
{
	unsigned int refused = 0, faking = 0, listening = 0, islands = plan->islands->len;

	for (uint32_t i = 0; i < plan->functions->len; i++) {
		const struct plan_function *function = plan_function(plan, i);

		refused += !!function->refusal;
		listening += function->listens;
		faking += function->fakes_call;
		if (verbose && function->refusal)
			printf("%" PRIx64 " %" PRIu64 " %s: %s\n", function->symbol->address,
			       function->symbol->size, function->symbol->linkage ?: "-",
			       function->refusal);
	}
	if (plan->unheard)
		printf("%" PRIx64 ": a system call cannot be watched\n", plan->unheard);
	printf("%s functions %u refused %u faking %u listening %u edits %u islands %u code %u rows %u seconds %.3f\n",
	       binary_name(plan->binary), plan->functions->len, refused, faking, listening,
	       plan->edits->len, islands, plan->area->len, plan->rows->len, seconds);
}

int main(int argc, char **argv)
{
	bool verbose = argc > 1 && !strcmp(argv[1], "-v");
	g_autoptr(GHashTable) providers = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GError) error = NULL;
	struct binary *libc = binary_open("/lib/x86_64-linux-gnu/libc.so.6", &error);
	GHashTableIter names;
	void *name;

	if (!libc)
		return report_error(error);
	g_hash_table_iter_init(&names, library_of(libc)->exports);
	while (g_hash_table_iter_next(&names, &name, NULL))
		g_hash_table_insert(providers, name, (void *)binary_path(libc));
	for (int i = 1 + verbose; i < argc; i++) {
		clock_t start = clock();
		struct binary *binary = binary_open(argv[i], &error);
		struct plan *plan = binary ? plan_make(binary, providers, &error) : NULL;

		if (!plan)
			return report_error(error);
		describe(plan, verbose, (double)(clock() - start) / CLOCKS_PER_SEC);
		plan_free(plan);
	}
	return 0;
}
