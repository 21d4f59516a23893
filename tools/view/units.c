// SPDX-License-Identifier: MIT
/* Numbers for people. A table has millions of them, so they do without printf. */
#include "tools/view/units.h"
#include "tools/util/sink.h"

#include <math.h>

static char *put_fixed(char *to, double value, int decimals)
{
	unsigned int scale = decimals == 2 ? 100 : decimals == 1 ? 10 : 1;
	uint64_t scaled = llround(value * scale);

	to = decimal(to, scaled / scale);
	if (decimals)
		*to++ = '.';
	for (; scale > 1; scale /= 10)
		*to++ = '0' + scaled % scale / (scale / 10);
	*to = '\0';
	return to;
}

static char *put_three_digits(char *to, double value)
{
	return put_fixed(to, value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

static void put_count(char *to, double value, double in_full)
{
	const char *prefix = "kMGTPEZ";

	if (value < in_full) {
		if (value < 99.95 && value != (int)value)
			put_three_digits(to, value);
		else
			put_fixed(to, value, 0);
		return;
	}
	for (value /= 1000; value >= 999.5 && prefix[1]; prefix++)
		value /= 1000;
	to = put_three_digits(to, value);
	to[0] = *prefix;
	to[1] = '\0';
}

static void put_time(char *to, double value)
{
	static const struct {
		const char *name;
		double limit, to_next;
	} units[] = {
		{ "ns", 999.5, 1000 }, { "us", 999.5, 1000 }, { "ms", 999.5, 1000 },
		{ "s", 9999.5, 3600 }, { "h", 9999.5, 24 },   { "d", INFINITY, 1 },
	};
	int unit = 0;

	if (value == 0) {
		put_fixed(to, 0, 0);
		return;
	}
	while (value >= units[unit].limit)
		value /= units[unit++].to_next;
	g_stpcpy(put_three_digits(to, value), units[unit].name);
}

char *unit_format(char *buffer, enum unit unit, double value, uint64_t tick_hz)
{
	char *to = buffer;

	if (unit == UNIT_TICKS) {
		unit = tick_hz ? UNIT_NS : UNIT_COUNT;
		value = tick_hz ? value * 1e9 / tick_hz : round(value);
	}
	if (!(fabs(value) < 1e23)) {
		g_stpcpy(to, "-");
		return buffer;
	}
	if (value < 0)
		*to++ = '-';
	value = fabs(value);

	if (unit == UNIT_NS) {
		put_time(to, value);
	} else if (unit == UNIT_PERCENT && value < 99999.5) {
		g_stpcpy(put_fixed(to, value, value < 999.95), "%");
	} else if (unit == UNIT_RATIO && value < 999.5) {
		put_three_digits(to, value);
	} else {
		put_count(to, value, unit == UNIT_CALLS ? 1e10 : 99999.5);
		if (unit == UNIT_PERCENT)
			g_strlcat(buffer, "%", UNIT_TEXT_SIZE / 2);
	}
	return buffer;
}
