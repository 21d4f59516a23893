/* SPDX-License-Identifier: MIT */
/* What single calls cost: a sparse histogram over the buckets of lib/record/bucket.h. */
#ifndef TOOLS_PROFILE_HISTOGRAM_H
#define TOOLS_PROFILE_HISTOGRAM_H

#include "lib/record/bucket.h"

#include <stdbool.h>

struct histogram_bin {
	uint32_t bucket;
	uint64_t weight; /* the calls that it stands for; never 0 */
};

/* All zeros is an empty histogram. */
struct histogram {
	struct histogram_bin *bins; /* by rising bucket */
	uint32_t nr_bins;
	uint64_t weight;
	uint64_t min, max; /* exact, of the calls seen */
};

/* Adds @weight calls that cost @value each. */
void histogram_record(struct histogram *histogram, uint64_t value, uint64_t weight);

/*
 * Adds @count bins, sorted by bucket, whose values lay from @min to @max. Bins of weight 0 are
 * ignored, and limits that lie outside the first or the last bucket are moved into it.
 */
void histogram_add_bins(struct histogram *histogram, const struct histogram_bin *bins,
			uint32_t count, uint64_t min, uint64_t max);

void histogram_add(struct histogram *histogram, const struct histogram *other);

/* Stops at 0 in each bucket. A limit whose bucket was emptied moves to the nearest one left. */
void histogram_subtract(struct histogram *histogram, const struct histogram *other);

/* Multiplies every value by @factor, to the precision of a bucket. */
void histogram_scale(struct histogram *histogram, double factor);

/* Frees the bins, and leaves it empty. */
void histogram_clear(struct histogram *histogram);

/*
 * The value that @fraction of the calls stayed under, or NAN if there were none. The counter
 * advances by @step at a time, so each reading stands for the values within half a step of it.
 */
double histogram_quantile(const struct histogram *histogram, double fraction, double step);

/* The value that stands for the calls in bin number @bin. */
double histogram_bin_value(const struct histogram *histogram, uint32_t bin);

/* NAN if there were no calls. */
double histogram_mean(const struct histogram *histogram);

/* The calls in @bucket and above. */
uint64_t histogram_weight_from(const struct histogram *histogram, uint32_t bucket);

#endif
