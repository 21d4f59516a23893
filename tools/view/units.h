/* SPDX-License-Identifier: MIT */
/* Numbers for people, in ASCII, in at most UNIT_WIDTH characters. NAN reads "-". */
#ifndef TOOLS_VIEW_UNITS_H
#define TOOLS_VIEW_UNITS_H

#include <stdbool.h>
#include <stdint.h>

#define UNIT_WIDTH 7
#define UNIT_TEXT_SIZE 32

enum unit {
	UNIT_TEXT,
	UNIT_COUNT,   /* 99999, 123k, 1.23M */
	UNIT_CALLS,   /* in full up to ten digits, so wider than the others */
	UNIT_TICKS,   /* as UNIT_NS, or as UNIT_COUNT when ticks are asked for */
	UNIT_NS,      /* 12.3ns, 1.23us, 123ms, 1.23s */
	UNIT_PERCENT, /* 12.3% */
	UNIT_RATIO,   /* 1.23 */
};

/* Returns @buffer, and fills at most half of UNIT_TEXT_SIZE. UNIT_TICKS reads as time, unless
 * @tick_hz is 0. */
char *unit_format(char *buffer, enum unit unit, double value, uint64_t tick_hz);

#endif
