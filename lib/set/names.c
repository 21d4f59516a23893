// SPDX-License-Identifier: MIT
/* perf's short names for events, and percall's own. */
#include "lib/set/names.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

#define HARDWARE(config) PERCALL_EVENT_PERF, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(kind, config) PERCALL_EVENT_##kind, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config
#define OWN(kind) PERCALL_EVENT_##kind, PERCALL_NO_PERF_TYPE, 0

const struct percall_name percall_names[] = {
	{ "ticks", NULL, OWN(TICKS), "the machine's timer, while the thread is on a CPU" },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK, TASK_CLOCK), "time on a CPU, in ns" },
	{ "cpu-clock", NULL, SOFTWARE(TASK_CLOCK, CPU_CLOCK), "the same, by the CPU's clock" },
	{ "context-switches", "cs", SOFTWARE(SWITCHES, CONTEXT_SWITCHES),
	  "times that the thread left its CPU" },
	{ "voluntary-switches", "sleeps", OWN(VOLUNTARY), "switches to sleep or wait" },
	{ "involuntary-switches", "preemptions", OWN(INVOLUNTARY),
	  "switches forced by the scheduler" },
	{ "cpu-migrations", "migrations", SOFTWARE(MIGRATIONS, CPU_MIGRATIONS),
	  "moves to another CPU" },
	{ "page-faults", "faults", SOFTWARE(FAULTS, PAGE_FAULTS), "page faults" },
	{ "interrupts", NULL, OWN(INTERRUPTS), "hardware interrupts that struck the thread" },
	{ "runqueue-wait", NULL, OWN(RUNQUEUE_WAIT), "time spent waiting for a CPU, in ns" },
	{ "minor-faults", NULL, SOFTWARE(PERF, PAGE_FAULTS_MIN), "page faults that needed no I/O" },
	{ "major-faults", NULL, SOFTWARE(PERF, PAGE_FAULTS_MAJ), "page faults that needed I/O" },
	{ "alignment-faults", NULL, SOFTWARE(PERF, ALIGNMENT_FAULTS),
	  "unaligned accesses that the kernel fixed" },
	{ "emulation-faults", NULL, SOFTWARE(PERF, EMULATION_FAULTS),
	  "instructions that the kernel emulated" },
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "core cycles, at the current frequency" },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS), "instructions retired" },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "branches retired" },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES), "mispredicted branches" },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES),
	  "accesses to the last-level cache, on most CPUs" },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES), "those that missed" },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "cycles at a constant rate" },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES), "cycles of the bus clock" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "cycles with nothing to issue" },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "cycles with no room to issue" },
	{},
};

bool percall_cache_name(unsigned int index, char name[static 32], uint64_t *config)
{
	/* In the order of perf_hw_cache_id, then of operation and result. */
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const accesses[] = { "loads",	"load-misses", "stores",
						"store-misses", "prefetches",  "prefetch-misses" };
	const unsigned int per_cache = sizeof(accesses) / sizeof(*accesses);
	unsigned int cache = index / per_cache, access = index % per_cache;

	if (cache >= sizeof(caches) / sizeof(*caches))
		return false;
	snprintf(name, 32, "%s-%s", caches[cache], accesses[access]);
	*config = cache | access / 2 << 8 | access % 2 << 16;
	return true;
}

int percall_next_name(const char **cursor, char name[static PERCALL_EVENT_NAME_SIZE])
{
	const char *start = *cursor + strspn(*cursor, "," SPACES), *end;
	bool between_slashes = false;

	for (end = start; *end && (between_slashes || (*end != ',' && *end != '\n')); end++)
		between_slashes ^= *end == '/';
	*cursor = end;
	while (end > start && strchr(SPACES, end[-1]))
		end--;
	if (end - start >= PERCALL_EVENT_NAME_SIZE)
		return -ENAMETOOLONG;
	memcpy(name, start, end - start);
	name[end - start] = '\0';
	return end > start;
}

void percall_cut_suffix(char *name, struct percall_event *event)
{
	bool user = false, kernel = false;
	char *colon;

	/* perf's 'p' asks for precise samples, which makes no difference to a count. */
	while ((colon = strrchr(name, ':')) && colon[1] &&
	       !colon[1 + strspn(colon + 1, "ukpUKP")]) {
		user |= strpbrk(colon, "uU") != NULL;
		kernel |= strpbrk(colon, "kK") != NULL;
		*colon = '\0';
	}
	if (user || kernel) {
		event->user = user;
		event->kernel = kernel;
	}
}

/* Whatever the program's locale, and taking '_' for '-'. */
static char fold(char c)
{
	if (c == '_')
		return '-';
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool same_name(const char *a, const char *b)
{
	while (*a && fold(*a) == fold(*b)) {
		a++;
		b++;
	}
	return !*a && !*b;
}

/* Also corrects the spelling of @name, in place. */
static bool encode_short(char *name, struct percall_event *event)
{
	size_t digits = *name ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
	char cache[32];

	for (const struct percall_name *known = percall_names; known->name; known++) {
		if (!same_name(name, known->name) &&
		    !(known->alias && same_name(name, known->alias)))
			continue;
		snprintf(name, PERCALL_EVENT_NAME_SIZE, "%s", known->name);
		event->kind = known->kind;
		event->type = known->type;
		event->config = known->config;
		return true;
	}
	for (unsigned int i = 0; percall_cache_name(i, cache, &event->config); i++) {
		if (!same_name(name, cache))
			continue;
		snprintf(name, PERCALL_EVENT_NAME_SIZE, "%s", cache);
		event->type = PERF_TYPE_HW_CACHE;
		return true;
	}
	if (fold(*name) != 'r' || !digits || digits > 16 || name[1 + digits])
		return false;
	event->type = PERF_TYPE_RAW;
	event->config = strtoull(name + 1, NULL, 16);
	return true;
}

int percall_event_encode(const char *name, bool kernel, struct percall_event *event)
{
	bool suffix;
	size_t length;
	int err;

	*event = (struct percall_event){ .kind = PERCALL_EVENT_PERF, .turn = PERCALL_EVERY_TURN };
	if (strlen(name) >= sizeof(event->name))
		return -ENAMETOOLONG;
	memcpy(event->name, name, strlen(name));
	percall_cut_suffix(event->name, event);
	suffix = event->user || event->kernel;
	if (!encode_short(event->name, event)) {
		err = percall_pfm_encode(event->name, event);
		if (err)
			return err;
	}

	/* Switches, time and the like have no mode. Faults do, but only perf tells them apart. */
	if (event->kind == PERCALL_EVENT_FAULTS && event->kernel)
		event->kind = PERCALL_EVENT_PERF;
	if (!suffix) {
		event->user = true;
		event->kernel = kernel;
	} else if (event->kind == PERCALL_EVENT_PERF || event->kind == PERCALL_EVENT_FAULTS) {
		length = strlen(event->name);
		snprintf(event->name + length, sizeof(event->name) - length, ":%s%s",
			 event->user ? "u" : "", event->kernel ? "k" : "");
	}
	return 0;
}

bool percall_needs_kernel(const struct percall_event *event)
{
	return event->type == PERF_TYPE_SOFTWARE &&
	       (event->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		event->config == PERF_COUNT_SW_CONTEXT_SWITCHES);
}
