// SPDX-License-Identifier: MIT
/*
 * Calls functions of about 35, 70, 200 and 2,000 ticks, and a parent of ten of about 20, and prints
 * the true cost of each. That is measured between the probed calls, so at the same clock speed, on
 * a copy without probes, in batches long enough for the timer to resolve.
 */
#include <percall/arch.h>
#include <stdio.h>
#include <stdlib.h>

#define MIDDLE 200
#define ROUNDS (2 * MIDDLE + 1)
/* A batch lasts about this long: many steps of the timer, and seldom an interrupt. */
#define BATCH_TICKS 20000

/* Each multiplication waits for the one before, also from one call to the next. */
#define WORK(steps)                                                  \
	_Pragma("GCC unroll 2000") for (int i = 0; i < (steps); i++) \
	{                                                            \
		value *= value;                                      \
		__asm__ __volatile__("" : "+r"(value));              \
	}

#define FUNCTION(name, steps)                                                    \
	static __attribute__((noinline)) unsigned long name(unsigned long value) \
	{                                                                        \
		WORK(steps)                                                      \
		return value;                                                    \
	}                                                                        \
	PERCALL_INLINE unsigned long bare_##name(unsigned long value)            \
	{                                                                        \
		WORK(steps)                                                      \
		return value;                                                    \
	}

FUNCTION(ticks_20, 12)
FUNCTION(ticks_35, 20)
FUNCTION(ticks_70, 40)
FUNCTION(ticks_200, 115)
FUNCTION(ticks_2000, 1150)

static __attribute__((noinline)) unsigned long parent(unsigned long value)
{
	for (int i = 0; i < 10; i++)
		value = ticks_20(value);
	return value;
}

PERCALL_INLINE unsigned long bare_parent(unsigned long value)
{
	for (int i = 0; i < 10; i++)
		value = bare_ticks_20(value);
	return value;
}

#define MEASURE(name, ticks, calls)                                                    \
	do {                                                                           \
		uint64_t start = percall_timer_enter();                                \
                                                                                       \
		for (int i = 0; i < BATCH_TICKS / (ticks); i++)                        \
			value = bare_##name(value);                                    \
		truth[which][round] =                                                  \
			(percall_timer_exit() - start) * 10 / (BATCH_TICKS / (ticks)); \
		names[which++] = #name;                                                \
		for (int i = 0; i < (calls); i++)                                      \
			value = name(value);                                           \
	} while (0)

static __attribute__((no_instrument_function)) int by_size(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

int main(void)
{
	static uint64_t truth[5][ROUNDS];
	unsigned long value = 3;
	const char *names[5];

	for (int round = 0; round < ROUNDS; round++) {
		int which = 0;

		MEASURE(ticks_35, 35, 4000);
		MEASURE(ticks_70, 70, 2000);
		MEASURE(ticks_200, 200, 1150);
		MEASURE(ticks_2000, 2000, 200);
		MEASURE(parent, 200, 2000);
	}
	for (int which = 0; which < 5; which++) {
		qsort(truth[which], ROUNDS, sizeof(uint64_t), by_size);
		printf("%s %.1f\n", names[which], (double)truth[which][MIDDLE] / 10);
	}
	return 0;
}
