// SPDX-License-Identifier: MIT
#include "tools/top/summary.h"
#include "tools/view/advice.h"

#include <math.h>

static void format_clock(char buffer[UNIT_TEXT_SIZE], uint64_t ns)
{
	unsigned long seconds = ns / 1000000000;

	if (seconds < 60)
		g_snprintf(buffer, UNIT_TEXT_SIZE, ns < 1000000000 ? "%.2fs" : "%.1fs", ns / 1e9);
	else if (seconds < 3600)
		g_snprintf(buffer, UNIT_TEXT_SIZE, "%lu:%02lu", seconds / 60, seconds % 60);
	else
		g_snprintf(buffer, UNIT_TEXT_SIZE, "%lu:%02lu:%02lu", seconds / 3600,
			   seconds / 60 % 60, seconds % 60);
}

static void format_span(const struct frame *frame, struct summary *summary)
{
	char length[UNIT_TEXT_SIZE];

	format_clock(length, frame->profile->duration_ns);
	if (frame->span == SPAN_INTERVAL)
		g_snprintf(summary->span, sizeof(summary->span), "last %s", length);
	else if (frame->span == SPAN_START)
		g_strlcpy(summary->span, "since start", sizeof(summary->span));
	else
		g_snprintf(summary->span, sizeof(summary->span), "%s since %s", length,
			   frame->span == SPAN_MARK ? "mark" : "reset");
}

void summarize(const struct frame *frame, struct summary *summary)
{
	const struct profile *profile = frame->profile;
	const struct view_row *whole = frame->view->whole;
	double seconds = profile->duration_ns ? profile->duration_ns / 1e9 : NAN;
	double ticks = profile->tick_hz ? (double)whole->cost[PROFILE_TICKS].total : NAN;

	*summary = (struct summary){
		.cpu_percent = 100 * ticks / profile->tick_hz / seconds,
		.overhead_percent = advice_overhead(profile),
	};
	unit_format(summary->cpu, UNIT_PERCENT, summary->cpu_percent, 0);
	unit_format(summary->overhead, UNIT_PERCENT, summary->overhead_percent, 0);
	unit_format(summary->calls, UNIT_COUNT,
		    view_calls_known(frame->view, whole) ? whole->calls / seconds : NAN, 0);
	format_clock(summary->elapsed, frame->elapsed_ns);
	format_span(frame, summary);
	summary->threads = profile->nr_pooled;
	for (uint32_t i = 0; !profile->pooled && i < profile->nr_threads; i++)
		summary->threads += profile->threads[i].tid || !profile->threads[i].folded;
}
