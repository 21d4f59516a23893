// SPDX-License-Identifier: MIT
/* Plans whatever passes for a binary, and checks that no edit strays. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/patch/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const struct plan *plan)
{
	for (unsigned int i = 0; i < plan->edits->len; i++) {
		const struct edit *edit = &g_array_index(plan->edits, struct edit, i);
		uint32_t last = edit->at + edit->length - 1;

		if (last >= plan->size || edit->at / PATCH_PAGE != last / PATCH_PAGE)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GHashTable) providers = g_hash_table_new(g_str_hash, g_str_equal);
	int fd = memfd_create("input", MFD_CLOEXEC);
	struct binary *binary = NULL;
	struct plan *plan = NULL;

	unsetenv("DEBUGINFOD_URLS");
	g_hash_table_insert(providers, "free", "libc.so.6");
	if (write(fd, data, size) == (ssize_t)size)
		binary = binary_open_fd(fd, "input", 0, NULL);
	close(fd);
	if (binary)
		plan = plan_make(binary, providers, NULL);
	if (plan)
		check(plan);
	plan_free(plan);
	return 0;
}
