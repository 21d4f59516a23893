// SPDX-License-Identifier: MIT
/* One thread's counters, whichever source they come from. */
#include "lib/counter/source.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <time.h>

static const struct percall_source *const sources[PERCALL_SOURCES] = {
	[PERCALL_SOURCE_MODULE] = &percall_module_source,
	[PERCALL_SOURCE_PERF] = &percall_perf_source,
	[PERCALL_SOURCE_CLOCK] = &percall_clock_source,
};

static const uint32_t unchanging;

#ifdef __x86_64__
/* Intel and AMD agree on the number. libpfm4 also sets USR, OS, INT and EN, which perf ignores. */
#define RAW_INSTRUCTIONS 0xc0
#define RAW_IGNORED 0x530000ULL
#else
#define RAW_INSTRUCTIONS 0x08
#define RAW_IGNORED 0ULL
#endif

const char *percall_source_name(enum percall_source_id source)
{
	static const char names[PERCALL_SOURCES][8] = { "module", "perf", "clock" };

	return source < PERCALL_SOURCES ? names[source] : "unknown";
}

bool percall_source_has(enum percall_source_id source, enum percall_event_kind kind)
{
	return kind < PERCALL_EVENT_KINDS && sources[source]->kinds & PERCALL_BIT(kind);
}

bool percall_event_is_instructions(const struct percall_event *event)
{
	if (event->kind != PERCALL_EVENT_PERF)
		return false;
	if (event->type == PERF_TYPE_RAW || event->type >= PERF_TYPE_MAX)
		return (event->config & ~RAW_IGNORED) == RAW_INSTRUCTIONS;
	return event->type == PERF_TYPE_HARDWARE &&
	       (uint32_t)event->config == PERF_COUNT_HW_INSTRUCTIONS;
}

uint64_t percall_clock_ns(int clock)
{
	struct timespec now = {};

	percall_syscall(SYS_clock_gettime, clock, &now);
	return now.tv_sec * PERCALL_NS_PER_SECOND + now.tv_nsec;
}

/* The events that belong in the current turn: perf events, or all the others. */
static unsigned int wanted(const struct percall_counters *counters, bool perf)
{
	const struct percall_plan *plan = counters->plan;
	unsigned int mask = 0;

	for (unsigned int i = 0; i < plan->count && i < PERCALL_MAX_EVENTS; i++) {
		const struct percall_event *event = &plan->events[i];

		if ((event->kind == PERCALL_EVENT_PERF) == perf &&
		    (!perf || event->turn == counters->turn || event->turn == PERCALL_EVERY_TURN))
			mask |= PERCALL_BIT(i);
	}
	return mask;
}

/* With 32 bits of fraction, and without a call to libgcc's 128-bit division. */
static uint64_t ratio(uint64_t dividend, uint64_t divisor)
{
	uint64_t quotient = 0;

	for (int digits = 0; divisor && digits < 3; digits++) {
		quotient = (quotient << 16) + dividend / divisor;
		dividend = dividend % divisor << 16;
	}
	return quotient;
}

static void reset(struct percall_counters *counters, const struct percall_plan *plan,
		  enum percall_source_id source)
{
	volatile uint64_t *words = (uint64_t *)counters;

	for (size_t i = 0; i < sizeof(*counters) / sizeof(*words); i++)
		words[i] = 0;
	percall_barrier();
	counters->plan = plan;
	counters->source = source;
	counters->ticker.watch = &unchanging;
	counters->ticker.gap = INT64_MAX;
	for (int cause = 0; cause < PERCALL_CAUSES; cause++)
		counters->causes[cause] = &unchanging;
}

static int open_source(struct percall_counters *counters, const struct percall_plan *plan,
		       enum percall_source_id source)
{
	reset(counters, plan, source);
	if (plan->no_timer && source != PERCALL_SOURCE_CLOCK)
		return -ETIME;
	counters->state.ticks_per_ns = ratio(plan->tick_hz, PERCALL_NS_PER_SECOND);
	counters->state.ns_per_tick = ratio(PERCALL_NS_PER_SECOND, plan->tick_hz);
	for (unsigned int left = wanted(counters, false); left;) {
		unsigned int i = percall_take_bit(&left);

		if (percall_source_has(source, plan->events[i].kind)) {
			counters->state.software |= PERCALL_BIT(i);
			counters->state.kind_of[i] = plan->events[i].kind;
			counters->state.kinds |= PERCALL_BIT(plan->events[i].kind);
		}
	}
	counters->ticker.last = counters->ticker.offset = percall_timer();
	return sources[source]->open(counters);
}

static int open_turn(struct percall_counters *counters)
{
	const struct percall_source *source = sources[counters->source];
	unsigned int perf = wanted(counters, true);
	int err = 0;

	if (perf)
		err = source->open_turn ? source->open_turn(counters, perf) : -EOPNOTSUPP;
	counters->counted = counters->state.software | (err ? 0 : perf);
	counters->missing = (wanted(counters, false) | perf) & ~counters->counted;
	return err ?: counters->missing ? -EOPNOTSUPP : 0;
}

int percall_counters_open(struct percall_counters *counters, const struct percall_plan *plan)
{
	enum percall_source_id source = plan->source;
	int fallback = 0, err;

	if (source >= PERCALL_SOURCES)
		source = PERCALL_SOURCE_CLOCK;
	while ((err = open_source(counters, plan, source)) && source < PERCALL_SOURCE_CLOCK) {
		fallback = fallback ?: err;
		source++;
	}
	counters->state.fallback = fallback;
	err = open_turn(counters);
	counters->error = fallback ?: err;
	return counters->error;
}

int percall_counters_try(struct percall_counters *counters, const struct percall_plan *plan)
{
	int err = open_source(counters, plan, plan->source);

	if (err) {
		reset(counters, NULL, PERCALL_SOURCE_CLOCK);
		return err;
	}
	err = open_turn(counters);
	if (err)
		percall_counters_close(counters);
	return err;
}

static void close_turn(struct percall_counters *counters)
{
	if (sources[counters->source]->close_turn)
		sources[counters->source]->close_turn(counters);
}

int percall_counters_turn(struct percall_counters *counters, unsigned int turn)
{
	int err;

	close_turn(counters);
	counters->turn = turn;
	err = open_turn(counters);
	counters->error = counters->state.fallback ?: err;
	return counters->error;
}

void percall_counters_close(struct percall_counters *counters)
{
	if (!counters->plan)
		return;
	close_turn(counters);
	if (sources[counters->source]->close)
		sources[counters->source]->close(counters);
	reset(counters, NULL, PERCALL_SOURCE_CLOCK);
}

int percall_counters_read(struct percall_counters *counters, uint64_t *values, uint64_t *timer)
{
	return sources[counters->source]->read(counters, values, timer);
}

struct percall_time percall_ticker_correct(struct percall_ticker *ticker,
					   const struct percall_ticker *before, uint64_t timer,
					   int64_t off)
{
	int64_t elapsed = timer - before->last;
	uint64_t offset = before->offset + (off < elapsed ? off : elapsed);

	percall_barrier();
	ticker->offset = offset;
	ticker->last = timer;
	percall_barrier();
	return (struct percall_time){ .ticks = timer - offset, .timer = timer };
}

struct percall_time percall_ticker_sync(struct percall_ticker *ticker, int entering)
{
	struct percall_counters *counters = (struct percall_counters *)ticker;
	struct percall_time now;

	if (!counters->plan)
		return (struct percall_time){};
	now = sources[counters->source]->settle(counters);
	if (!entering || counters->plan->no_timer ||
	    percall_ticker_try(ticker, percall_timer(), &now))
		return now;
	return sources[counters->source]->settle(counters);
}
