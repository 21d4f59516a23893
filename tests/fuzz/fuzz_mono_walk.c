// SPDX-License-Identifier: MIT
/* The input is a whole process: the agent's log from address 0, and the code and the stack too. */
#include "tools/runtime/methods.h"
#include "tools/runtime/mono.h"

#include <sys/mman.h>
#include <unistd.h>

#define WALKS 16
#define MAX_FRAMES 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct remote remote = { .memory = memfd_create("process", 0) };
	const struct runtime_stack stack = { .size = size, .bytes = data };
	g_autoptr(GHashTable) table = method_table_new();
	struct mono *mono = mono_new(&remote, 0, table);
	struct runtime_methods methods;

	if (write(remote.memory, data, size) != (ssize_t)size)
		abort();
	for (size_t walk = 0; walk < WALKS; walk++) {
		struct runtime_frame frame = { .pc = size * walk / WALKS,
					       .sp = size / 2,
					       .fp = size / 2 + 16,
					       .interrupted = true };

		for (int depth = 0; depth < MAX_FRAMES; depth++)
			if (mono_step(mono, &frame, &stack, &methods) != RUNTIME_STEPPED)
				break;
	}
	mono_free(mono);
	close(remote.memory);
	return 0;
}
