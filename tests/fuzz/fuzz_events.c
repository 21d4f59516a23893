// SPDX-License-Identifier: MIT
/* Lists of events and of CPUs. */
#include "lib/set/machine.h"
#include "tools/events/events.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct percall_event));
	g_autofree char *text = size ? g_strndup((const char *)data, size) : g_strdup("");
	cpu_set_t cpus;

	events_parse(text, size % 2, events, NULL);
	percall_parse_cpus(text, &cpus);
	return 0;
}
