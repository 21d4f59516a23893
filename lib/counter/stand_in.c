// SPDX-License-Identifier: MIT
/* The kernel gives a forked child none of the pages that counters are read through. */
#include "lib/counter/perf.h"
#include "lib/counter/space.h"

#include <sys/mman.h>

void percall_stand_in_ring(const volatile void *place)
{
	struct perf_event_mmap_page *ring = (void *)place;

	if (ring && percall_space_fill(ring, 2 * percall_page_size(), PROT_READ | PROT_WRITE))
		ring->data_offset = ring->data_size = percall_page_size();
}

void percall_counters_stand_in(const struct percall_counters *counters)
{
	const struct percall_perf_state *perf = &counters->state.perf;

	if (counters->source == PERCALL_SOURCE_MODULE)
		percall_space_fill(counters->state.module.page, percall_page_size(), PROT_READ);
	if (counters->source != PERCALL_SOURCE_PERF)
		return;
	percall_stand_in_ring(perf->switch_ring);
	percall_stand_in_ring(perf->fault_ring);
	for (unsigned int i = 0; i < perf->counter_count; i++)
		percall_space_fill(perf->counters[i].page, percall_page_size(), PROT_READ);
}
