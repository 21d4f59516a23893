// SPDX-License-Identifier: MIT
/*
 * switch-cost [STATE]...: prints the instructions in one context switch, for each state of the
 * module. Two threads yield to each other in a guest with one CPU, whose clock advances a
 * nanosecond for each instruction. (A counter would not do: perf switches the PMU off while it
 * moves events.)
 */
#include <sched.h>
#include <time.h>

#include "tests/kmod/guest/set.h"

#define YIELDS 2000
#define TRIALS 5

static pthread_barrier_t together;
static uint64_t least;

static uint64_t guest_instructions(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static void nothing(void)
{
}

static void ticks(void)
{
	OPEN(TICKS);
}

static void watched(void)
{
	OPEN(TICKS, SOFTWARE(FAULTS), SOFTWARE(INTERRUPTS));
}

static void two_counters(void)
{
	OPEN(TICKS, INSTRUCTIONS, INSTRUCTIONS);
}

static void two_perf_counters(void)
{
	for (int i = 0; i < 2; i++) {
		struct perf_event_attr attr = { .pinned = 1 };

		CHECK(page_map(perf_instructions(attr, 0, -1)) != MAP_FAILED);
	}
}

static void (*prepare)(void);

static void *yield(void *is_first)
{
	prepare();
	/* Real-time threads strictly take turns. */
	OK(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	pthread_barrier_wait(&together);
	for (int trial = 0; trial < TRIALS; trial++) {
		uint64_t count = guest_instructions();

		for (int i = 0; i < YIELDS; i++)
			sched_yield();
		count = guest_instructions() - count;
		if (is_first && trial && trial < TRIALS - 1 && count < least)
			least = count;
	}
	return NULL;
}

static const char *label;

static void measure(void)
{
	pthread_t first, second;

	least = UINT64_MAX;
	pthread_barrier_init(&together, NULL, 2);
	first = start_thread(yield, &first);
	second = start_thread(yield, NULL);
	pthread_join(first, NULL);
	pthread_join(second, NULL);
	dprintf(STDOUT_FILENO, "%s %.0f\n", label, least / (2.0 * YIELDS));
}

static char **states;

static void report(const char *name, void (*function)(void))
{
	bool chosen = !*states;

	for (char **state = states; *state; state++)
		chosen |= !strcmp(*state, name);
	if (!chosen)
		return;
	label = name;
	prepare = function;
	sleep(3); /* the module and perf both disarm their hooks a second after the last use */
	EQUAL(finish_process(start_process(measure)), 0);
}

int main(int argc, char **argv)
{
	struct set bystander;

	states = argv + 1;
	OK(module_unload());
	report("unloaded", nothing);
	report("perf_counters", two_perf_counters);
	OK(module_load(""));
	report("ticks", ticks);
	report("watched", watched);
	report("counters", two_counters);
	set_close(set_open_any());
	report("idle", nothing);
	bystander = OPEN(TICKS);
	report("others", nothing);
	set_close(bystander);
	bystander = set_open_any();
	report("others_all_hooks", nothing);
	set_close(bystander);
	return 0;
}
