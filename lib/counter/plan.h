/* SPDX-License-Identifier: MIT */
/* What to count and how: plain data, which the tool hands to a process in shared memory. */
#ifndef LIB_COUNTER_PLAN_H
#define LIB_COUNTER_PLAN_H

#include <percall/read.h>
#include <stdbool.h>
#include <stdint.h>

#define PERCALL_EVENT_NAME_SIZE 96
#define PERCALL_MAX_CORE_TYPES 4
#define PERCALL_EVERY_TURN 0xff

/* Best first. */
enum percall_source_id {
	PERCALL_SOURCE_MODULE,
	PERCALL_SOURCE_PERF,
	PERCALL_SOURCE_CLOCK,
	PERCALL_SOURCES
};

enum percall_event_kind {
	PERCALL_EVENT_TICKS,
	PERCALL_EVENT_PERF,	  /* whatever perf's type and config say: hardware events, mostly */
	PERCALL_EVENT_TASK_CLOCK, /* ticks, in ns */
	PERCALL_EVENT_SWITCHES,
	PERCALL_EVENT_VOLUNTARY,
	PERCALL_EVENT_INVOLUNTARY,
	PERCALL_EVENT_FAULTS,
	PERCALL_EVENT_MIGRATIONS,
	PERCALL_EVENT_INTERRUPTS,
	PERCALL_EVENT_RUNQUEUE_WAIT, /* ns */
	PERCALL_EVENT_KINDS
};

#define PERCALL_BIT(n) (1U << (n))

#define PERCALL_TIME_KINDS \
	(PERCALL_BIT(PERCALL_EVENT_TICKS) | PERCALL_BIT(PERCALL_EVENT_TASK_CLOCK))

/**
 * struct percall_event - an encoded event
 * @name:	as shown to the user
 * @type:	this and the configs as in perf_event_attr; also set for the software kinds that
 *		perf has
 * @period:	if not 0, the thread gets @signal after each so many events
 * @kind:	enum percall_event_kind
 * @turn:	the turn in which it counts, or PERCALL_EVERY_TURN
 * @user:	counts in user mode
 * @kernel:	counts in kernel mode
 */
struct percall_event {
	char name[PERCALL_EVENT_NAME_SIZE];
	uint64_t config, config1, config2;
	uint64_t period;
	uint32_t signal;
	uint32_t type;
	uint8_t kind;
	uint8_t turn;
	uint8_t user;
	uint8_t kernel;
};

/**
 * struct percall_plan - the events of a profile, and where they come from
 * @tick_hz:	ticks a second
 * @tick_step:	the timer advances by this many ticks at a time; 1 or more
 * @source:	enum percall_source_id
 * @forced:	the user chose @source
 * @no_timer:	the timer is unsteady, so ticks are ns of the kernel's CPU clock, by system call
 * @turns:	1, or more when the hardware events do not fit at once
 * @core_types:	on a hybrid CPU, perf's type for each kind of core; ends at the first 0
 * @events_only: nobody will ask for ticks or disturbances, except as one of @events
 * @count:	the number of @events; in a profile's plan the first is ticks
 */
struct percall_plan {
	uint64_t tick_hz;
	uint32_t tick_step;
	uint8_t source;
	uint8_t forced;
	uint8_t no_timer;
	uint8_t turns;
	uint32_t core_types[PERCALL_MAX_CORE_TYPES];
	uint32_t count;
	uint32_t events_only;
	struct percall_event events[PERCALL_MAX_EVENTS];
};

/* "module", "perf" or "clock". */
const char *percall_source_name(enum percall_source_id source);

/* Whether @source can count events of @kind at all. */
bool percall_source_has(enum percall_source_id source, enum percall_event_kind kind);

/* Whether @event is instructions retired, under perf's name or the CPU's own number. */
bool percall_event_is_instructions(const struct percall_event *event);

struct perf_event_attr;

/* Sets the size, type, configs and excluded modes of @attr. */
void percall_event_attr(const struct percall_event *event, struct perf_event_attr *attr);

/* Makes an event for any core into one for the cores whose PMU has the perf type @core_type. */
void percall_bind_to_core(struct perf_event_attr *attr, uint32_t core_type);

#endif
