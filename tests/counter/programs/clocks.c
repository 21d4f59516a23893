// SPDX-License-Identifier: MIT
/* clocks: ns for one read of a thread's own time, in interleaved rounds. Prints "WAY NS" lines. */
#include "tests/counter/programs/check.h"

#include <papi.h>

#define ROUNDS 15

#define TIME(way, reads, expression)                                                             \
	do {                                                                                     \
		double start = clock_ns(CLOCK_THREAD_CPUTIME_ID);                                \
                                                                                                 \
		for (int i = 0; i < (reads); i++) {                                              \
			uint64_t result = (expression);                                          \
                                                                                                 \
			__asm__ volatile("" : : "r"(result), "m"(value));                        \
		}                                                                                \
		printf("%s %.3f\n", way, (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) / (reads)); \
	} while (0)

int main(void)
{
	struct percall_set *best = open_set("ticks"), *by_clock;
	uint64_t value = 0;
	struct timespec now;

	setenv("PERCALL_SOURCE", "clock", 1);
	by_clock = open_set("ticks");
	must(PAPI_library_init(PAPI_VER_CURRENT) < 0 ? -EIO : 0, "PAPI");
	printf("source %s\n", percall_source(best));
	for (int round = 0; round < ROUNDS; round++) {
		TIME("timer", 1000000, percall_timer());
		TIME("best", 1000000, PERCALL_READ(best, &value));
		TIME("fenced", 1000000, PERCALL_READ_FENCED(best, &value));
		TIME("clock", 1000000, PERCALL_READ(by_clock, &value));
		TIME("cputime", 30000, clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now));
		TIME("papi", 30000, PAPI_get_virt_cyc());
	}
	return 0;
}
