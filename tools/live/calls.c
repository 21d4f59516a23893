// SPDX-License-Identifier: MIT
/* Adds what a segment holds about single calls to a profile. */
#include "tools/live/reading.h"

#define ROW_BYTES (BUCKETS_PER_ROW * sizeof(uint64_t))
#define LINE_BYTES 64
#define PREFETCH_STEP 3

/* One function in one tree. */
struct part {
	const struct segment_function *shared;
	const struct reading *reading;
	uint32_t function;
	uint32_t owed; /* see struct segment_tree; 0 for none */
};

/* One series, with a weight for every bucket. Those outside @rows are 0. */
struct dense_histogram {
	uint64_t min, max;
	uint64_t rows; /* a bit for each */
	uint64_t weights[BUCKET_COUNT];
};

/* The parts that go to one function in one thread of the profile. */
struct sum {
	struct slow_call {
		struct segment_slow_call call;
		const struct reading *reading;
	} slowest[PROFILE_SLOW_CALLS];
	unsigned int nr_slowest, fastest;
	struct dense_histogram series[];
};

static uint64_t since_start_ns(const struct reading *reading, uint64_t timer)
{
	const struct live *live = reading->live;
	int64_t late = reading->profile->start_ns ? live->start_ns - reading->profile->start_ns : 0;

	return live_count(late + live_ns(live, (int64_t)(timer - live->start_timer)));
}

static bool is_shown(const struct live_function *function)
{
	return function->index != PROFILE_NONE && !function->echoes;
}

static unsigned int nr_series(const struct live *live)
{
	return live->settings.plan.count + SEGMENT_CAUSES;
}

static void add_row(uint64_t *restrict sum, const uint64_t *restrict weights)
{
	for (unsigned int i = 0; i < BUCKETS_PER_ROW; i++)
		sum[i] += weights[i];
}

static uint64_t owed_offset(const struct reading *reading)
{
	const struct live *live = reading->live;

	return READ_ONCE(live_shared_tree(live, reading->estimate->tree)->owed) -
	       live->header->base;
}

static void sum_histogram(const struct part *part, struct dense_histogram *sum, uint32_t offset)
{
	const struct live *live = part->reading->live;
	const struct segment_histogram *shared = LIVE_AT(live, struct segment_histogram, offset);
	uint64_t min, max;

	if (!shared)
		return;
	min = READ_ONCE(shared->min);
	max = READ_ONCE(shared->max);
	sum->min = sum->rows ? MIN(sum->min, min) : min;
	sum->max = sum->rows ? MAX(sum->max, max) : max;
	for (uint32_t row = bucket_of(min) / BUCKETS_PER_ROW,
		      last = bucket_of(max) / BUCKETS_PER_ROW;
	     row <= last; row++) {
		uint32_t start = READ_ONCE(shared->rows[row]);
		const uint64_t *weights = live_at(live, start, ROW_BYTES);
		uint64_t *sums = sum->weights + (size_t)row * BUCKETS_PER_ROW;

		if (!weights)
			continue;
		add_row(sums, weights);
		/* A thread enters its latest call at its next one, unless it has done so meanwhile.
		 */
		if (part->owed >= start && part->owed - start < ROW_BYTES &&
		    owed_offset(part->reading) == part->owed)
			sums[(part->owed - start) / sizeof(*sums)]++;
		sum->rows |= 1ULL << row;
	}
}

static void sum_slow_call(struct sum *sum, const struct reading *reading,
			  struct segment_slow_call call)
{
	unsigned int place = sum->fastest;

	if (sum->nr_slowest < PROFILE_SLOW_CALLS)
		place = sum->nr_slowest++;
	else if (call.ticks <= sum->slowest[place].call.ticks)
		return;
	sum->slowest[place] = (struct slow_call){ call, reading };
	for (unsigned int i = 0; sum->nr_slowest == PROFILE_SLOW_CALLS && i < PROFILE_SLOW_CALLS;
	     i++)
		if (sum->slowest[i].call.ticks < sum->slowest[sum->fastest].call.ticks)
			sum->fastest = i;
}

static void sum_part(struct sum *sum, const struct part *part)
{
	const struct live *live = part->reading->live;

	for (unsigned int i = 0; i < nr_series(live); i++)
		sum_histogram(part, &sum->series[i], READ_ONCE(part->shared->histograms[i]));
	for (int i = 0; i < SEGMENT_SLOW_CALLS; i++)
		if (part->shared->slow_calls[i].node)
			sum_slow_call(sum, part->reading, part->shared->slow_calls[i]);
}

/* Leaves @sum empty. */
static void add_histogram(const struct part *part, uint32_t series, struct dense_histogram *sum)
{
	struct histogram_bin bins[BUCKET_COUNT];
	uint32_t count = 0;

	for (; sum->rows; sum->rows &= sum->rows - 1) {
		uint32_t start = __builtin_ctzll(sum->rows) * BUCKETS_PER_ROW;

		for (uint32_t bucket = start; bucket < start + BUCKETS_PER_ROW; bucket++) {
			bins[count] = (struct histogram_bin){ bucket, sum->weights[bucket] };
			count += sum->weights[bucket] != 0;
		}
		memset(sum->weights + start, 0, ROW_BYTES);
	}
	if (count && series != PROFILE_NONE)
		histogram_add_bins(profile_histogram(part->reading->profile, part->reading->thread,
						     part->function, series),
				   bins, count, sum->min, sum->max);
}

static void add_slow_call(const struct reading *reading, const struct segment_slow_call *call)
{
	uint32_t node = live_node_index(reading->live, reading->estimate->tree, call->node);

	if (node >= reading->estimate->count || reading->paths[node] == PROFILE_NONE)
		return;
	profile_add_slow_call(
		reading->profile,
		&(struct profile_slow_call){
			.path = reading->paths[node],
			.causes = call->causes & ((1 << PROFILE_CAUSES) - 1),
			.ticks = call->ticks,
			.off_cpu_ns = live_count(live_ns(reading->live, call->off_cpu)),
			.when_ns = since_start_ns(reading, call->timer),
		});
}

/* @part is any of those in @sum, which is left empty. */
static void add_sum(const struct part *part, struct sum *sum)
{
	const struct reading *reading = part->reading;
	unsigned int events = reading->live->settings.plan.count;

	for (unsigned int i = 0; i < nr_series(reading->live); i++)
		add_histogram(part, i < events ? reading->events[i] : PROFILE_DISTURBED(i - events),
			      &sum->series[i]);
	for (unsigned int i = 0; i < sum->nr_slowest; i++)
		add_slow_call(sum->slowest[i].reading, &sum->slowest[i].call);
	sum->nr_slowest = sum->fastest = 0;
}

static void prefetch(const void *start, size_t bytes)
{
	for (size_t at = 0; at < bytes; at += LINE_BYTES)
		__builtin_prefetch((const char *)start + at);
	__builtin_prefetch((const char *)start + bytes - 1);
}

static const struct segment_histogram *ticks_of(const struct part *part)
{
	return LIVE_AT(part->reading->live, struct segment_histogram,
		       READ_ONCE(part->shared->histograms[0]));
}

/* The segment is far larger than the caches, so each step of the way to the buckets goes ahead. */
static void prefetch_after(const struct part *part)
{
	const struct segment_histogram *far = ticks_of(part + 2L * PREFETCH_STEP);
	const struct segment_histogram *near = ticks_of(part + PREFETCH_STEP);
	const struct segment_function *function = part[3L * PREFETCH_STEP].shared;

	prefetch(function->slow_calls, sizeof(function->slow_calls) + sizeof(uint32_t));
	if (far)
		prefetch(far, LINE_BYTES);
	for (uint32_t row = 0; near && row < 12; row++)
		if (near->rows[row])
			prefetch(part->reading->live->base + near->rows[row], ROW_BYTES);
}

static struct part *list_parts(const struct reading *readings, uint32_t nr_readings, size_t *count)
{
	const struct live *live = readings->live;
	size_t bytes = sizeof(struct segment_function) + nr_series(live) * sizeof(uint32_t),
	       most = 1;
	struct part *parts;

	for (uint32_t i = 0; i < nr_readings; i++)
		most += readings[i].estimate->tree->records->len;
	parts = g_new(struct part, most);
	*count = 0;
	for (uint32_t i = 0; i < nr_readings; i++) {
		const GArray *records = readings[i].estimate->tree->records;
		uint64_t owed = owed_offset(&readings[i]);

		for (unsigned int at = 0; at < records->len; at++) {
			const struct live_record *record =
				&g_array_index(records, struct live_record, at);
			const void *shared = live_at(live, record->offset, bytes);

			if (shared && is_shown(record->function))
				parts[(*count)++] = (struct part){ shared, &readings[i],
								   record->function->index,
								   owed < live->used ? owed : 0 };
		}
	}
	return parts;
}

/* Consumes @parts. */
static struct part *sort_by_function(struct part *parts, size_t count, uint32_t nr_functions)
{
	g_autofree uint32_t *starts = g_new0(uint32_t, nr_functions + 1);
	struct part *sorted = g_memdup2(parts, (count + 1) * sizeof(*parts));

	for (size_t i = 0; i < count; i++)
		starts[parts[i].function + 1]++;
	for (uint32_t i = 1; i < nr_functions; i++)
		starts[i] += starts[i - 1];
	for (size_t i = 0; i < count; i++)
		sorted[starts[parts[i].function]++] = parts[i];
	g_free(parts);
	return sorted;
}

static void add_records(const struct reading *readings, uint32_t nr_readings)
{
	const struct profile *profile = readings->profile;
	g_autofree struct sum *sum =
		g_malloc0(sizeof(*sum) + nr_series(readings->live) * sizeof(*sum->series));
	size_t count;
	g_autofree struct part *parts = list_parts(readings, nr_readings, &count);

	if (profile->pooled)
		parts = sort_by_function(parts, count, profile->nr_functions);
	for (size_t i = 0; i < count; i++) {
		if (i + 3L * PREFETCH_STEP < count)
			prefetch_after(&parts[i]);
		sum_part(sum, &parts[i]);
		if (i + 1 == count || parts[i + 1].function != parts[i].function ||
		    parts[i + 1].reading->thread != parts[i].reading->thread)
			add_sum(&parts[i], sum);
	}
}

static void add_spans(const struct reading *readings, uint32_t nr_readings)
{
	struct live *live = readings->live;
	const struct segment_span *spans =
		live_at(live, live->header->spans, SEGMENT_SPANS * sizeof(*spans));
	g_autoptr(GHashTable) by_tree = g_hash_table_new(NULL, NULL);
	uint64_t end = live->header->nr_spans;

	for (uint32_t i = 0; spans && i < nr_readings; i++)
		g_hash_table_insert(by_tree, GUINT_TO_POINTER(readings[i].estimate->tree->offset),
				    (void *)&readings[i]);
	for (uint64_t i = end - MIN(end, SEGMENT_SPANS); spans && i < end; i++) {
		struct segment_span span = spans[i % SEGMENT_SPANS];
		const struct reading *reading =
			g_hash_table_lookup(by_tree, GUINT_TO_POINTER(span.tree));
		const struct live_function *function =
			LIVE_AT(live, struct segment_function, span.function)
				? live_function(live, span.function)
				: NULL;

		if (!reading || !function || !is_shown(function) || span.end < span.start)
			continue;
		profile_add_span(reading->profile,
				 &(struct profile_span){
					 .thread = reading->thread,
					 .function = function->index,
					 .depth = span.depth,
					 .start_ns = since_start_ns(reading, span.start),
					 .duration_ns = since_start_ns(reading, span.end) -
							since_start_ns(reading, span.start),
				 });
	}
}

void live_add_calls(const struct reading *readings, uint32_t count)
{
	add_records(readings, count);
	add_spans(readings, count);
}
