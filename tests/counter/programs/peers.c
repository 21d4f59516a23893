// SPDX-License-Identifier: MIT
/*
 * peers: the instructions in one read of 1, 2 and 4 counters, through percall and through its
 * peers. For the emulated guest. Prints "WAY COUNTERS INSTRUCTIONS", kernel mode included.
 */
#include "tests/counter/programs/check.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef WITH_PAPI
#include <papi.h>
#endif

#define MOST 4
#define READS 20
#define READER static __attribute__((noinline)) int

/* The emulated x86 has each event, though most stay at zero; arm64 takes an event twice. */
#ifdef __x86_64__
static const char *const names[MOST] = { "instructions", "cycles", "branch-misses",
					 "cache-misses" };
static const int configs[MOST] = { PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES,
				   PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_CACHE_MISSES };
#define USER_ACCESS 0
#else
static const char *const names[MOST] = { "instructions", "cycles", "instructions", "instructions" };
static const int configs[MOST] = { PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES,
				   PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_INSTRUCTIONS };
#define USER_ACCESS 2
#endif

static struct percall_set *set;
static const volatile struct perf_event_mmap_page *pages[MOST];
static int fds[MOST], judge;

/* Not static, so that every reader has to store its values. */
uint64_t one[1], two[2], four[4], reply[1 + MOST];

READER nothing(void)
{
	percall_barrier();
	return 0;
}

/* The sequence that linux/perf_event.h gives for its user page. */
PERCALL_INLINE uint64_t user_page(const volatile struct perf_event_mmap_page *page)
{
	uint64_t enabled, running, count, cycles = 0, time_offset = 0;
	uint32_t lock, index, time_mult = 0, time_shift = 0;

	do {
		lock = page->lock;
		percall_barrier();
		enabled = page->time_enabled;
		running = page->time_running;
		if (page->cap_user_time && enabled != running) {
			cycles = percall_timer();
			time_offset = page->time_offset;
			time_mult = page->time_mult;
			time_shift = page->time_shift;
		}
		index = page->index;
		count = page->offset;
		if (page->cap_user_rdpmc && index) {
			int shift = 64 - page->pmc_width;

			count += (int64_t)(percall_pmc(index - 1) << shift) >> shift;
		}
		percall_barrier();
	} while (page->lock != lock);

	if (enabled != running) {
		uint64_t since = time_offset +
				 (uint64_t)((unsigned __int128)cycles * time_mult >> time_shift);

		count = (unsigned __int128)count * (enabled + since) / (running + since);
	}
	return count;
}

#define READERS(n, values)                                                         \
	READER percall_##n(void)                                                   \
	{                                                                          \
		return PERCALL_READ(set, values);                                  \
	}                                                                          \
	READER user_page_##n(void)                                                 \
	{                                                                          \
		_Pragma("GCC unroll 4") for (int i = 0; i < (n); i++)(values)[i] = \
			user_page(pages[i]);                                       \
		return 0;                                                          \
	}

READERS(1, one)
READERS(2, two)
READERS(4, four)

READER system_call(void)
{
	return read(fds[0], reply, sizeof(reply)) < 0;
}

/* The least of several batches, which leaves out those that an interrupt struck. */
static uint64_t batch(int (*volatile reader)(void))
{
	uint64_t least = UINT64_MAX, start[2], end[2];

	for (int attempt = 0; attempt < 10; attempt++) {
		int err = read(judge, start, sizeof(start)) < 0;

		for (int i = 0; i < READS; i++)
			err |= reader();
		must(err || read(judge, end, sizeof(end)) < 0 ? -EIO : 0, "read");
		if (end[1] - start[1] < least)
			least = end[1] - start[1];
	}
	return least;
}

static void report(const char *way, int counters, int (*reader)(void))
{
	printf("%s %d %.0f\n", way, counters, (double)(batch(reader) - batch(nothing)) / READS);
}

static int open_counter(int config, int leader, bool kernel)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.config = config,
					.config1 = USER_ACCESS,
					.read_format = PERF_FORMAT_GROUP,
					.exclude_kernel = !kernel };
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);

	must(fd < 0 ? -errno : 0, "perf_event_open");
	return fd;
}

static void measure_percall(const char *source, int counters, int (*reader)(void))
{
	char events[128] = "";

	for (int i = 0; i < counters; i++)
		snprintf(events + strlen(events), 32, "%s,", names[i]);
	setenv("PERCALL_SOURCE", source, 1);
	set = open_set(events);
	report(source, counters, reader);
	percall_close(set);
}

static void measure_perf(int counters, int (*reader)(void))
{
	for (int i = 0; i < counters; i++) {
		fds[i] = open_counter(configs[i], i ? fds[0] : -1, false);
		pages[i] = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fds[i], 0);
	}
	usleep(1000);
	for (int i = 0; i < counters; i++)
		must(pages[i] == MAP_FAILED || !pages[i]->index ? -ENODATA : 0, "perf's page");
	report("user-page", counters, reader);
	report("read", counters, system_call);
	for (int i = 0; i < counters; i++) {
		munmap((void *)pages[i], 4096);
		close(fds[i]);
	}
}

#ifdef WITH_PAPI
static int papi_set;

READER papi(void)
{
	return PAPI_read(papi_set, (long long *)four);
}

static void measure_papi(int counters)
{
	char name[32];

	papi_set = PAPI_NULL;
	must(PAPI_library_init(PAPI_VER_CURRENT) < 0 || PAPI_create_eventset(&papi_set) ? -EIO : 0,
	     "PAPI");
	for (int i = 0; i < counters; i++) {
		snprintf(name, sizeof(name), "perf::%s", names[i]);
		must(PAPI_add_named_event(papi_set, name) ? -ENOENT : 0, name);
	}
	must(PAPI_start(papi_set) ? -EIO : 0, "PAPI_start");
	report("papi", counters, papi);
	PAPI_stop(papi_set, NULL);
	PAPI_cleanup_eventset(papi_set);
}
#endif

int main(void)
{
	int (*const percalls[])(void) = { percall_1, percall_2, percall_4 };
	int (*const user_pages[])(void) = { user_page_1, user_page_2, user_page_4 };

	judge = open_counter(PERF_COUNT_HW_INSTRUCTIONS, -1, true);
	for (int i = 0; i < 3; i++) {
		measure_percall("module", 1 << i, percalls[i]);
		measure_percall("perf", 1 << i, percalls[i]);
		measure_perf(1 << i, user_pages[i]);
#ifdef WITH_PAPI
		measure_papi(1 << i);
#endif
	}
	return 0;
}
