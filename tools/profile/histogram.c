// SPDX-License-Identifier: MIT
/* Sums, differences and percentiles of per-call histograms. */
#include "tools/profile/histogram.h"

#include <glib.h>
#include <math.h>

static uint64_t bucket_high(uint32_t bucket)
{
	return bucket == BUCKET_COUNT - 1 ? UINT64_MAX : bucket_low(bucket + 1) - 1;
}

/* Every reader relies on the limits lying in the outermost buckets. */
static void confine_limits(struct histogram *histogram)
{
	uint32_t first = histogram->bins[0].bucket;
	uint32_t last = histogram->bins[histogram->nr_bins - 1].bucket;

	histogram->min = CLAMP(histogram->min, bucket_low(first), bucket_high(first));
	histogram->max = CLAMP(histogram->max, bucket_low(last), bucket_high(last));
	histogram->max = MAX(histogram->max, histogram->min);
}

/* Adds to the bins that exist, and returns how many are missing. A table spares the branches. */
static uint32_t add_to_existing(struct histogram *histogram, const struct histogram_bin *bins,
				uint32_t count)
{
	uint16_t places[BUCKET_COUNT]; /* of each bucket's bin, plus 1 */
	uint32_t missing = 0;

	for (uint32_t i = 0; i < count; i++)
		places[bins[i].bucket] = 0;
	for (uint32_t i = 0; i < histogram->nr_bins; i++)
		places[histogram->bins[i].bucket] = i + 1;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t place = places[bins[i].bucket];

		histogram->weight += bins[i].weight;
		if (place && histogram->bins)
			histogram->bins[place - 1].weight += bins[i].weight;
		else
			missing += !!bins[i].weight;
	}
	return missing;
}

/* Merged from the top down, the bins can stay in their array. */
static void insert_missing(struct histogram *histogram, const struct histogram_bin *bins,
			   uint32_t count, uint32_t missing)
{
	uint32_t from = histogram->nr_bins, to = from + missing;

	histogram->bins = g_renew(struct histogram_bin, histogram->bins, to);
	memset(histogram->bins + from, 0, missing * sizeof(*bins));
	histogram->nr_bins = to;
	while (count && to > from) {
		const struct histogram_bin *bin = &bins[--count];

		while (from && histogram->bins[from - 1].bucket > bin->bucket)
			histogram->bins[--to] = histogram->bins[--from];
		if (bin->weight && !(from && histogram->bins[from - 1].bucket == bin->bucket))
			histogram->bins[--to] = *bin;
	}
}

void histogram_add_bins(struct histogram *histogram, const struct histogram_bin *bins,
			uint32_t count, uint64_t min, uint64_t max)
{
	uint64_t weight = histogram->weight;
	bool was_empty = !histogram->nr_bins;
	uint32_t missing = add_to_existing(histogram, bins, count);

	if (missing)
		insert_missing(histogram, bins, count, missing);
	else if (was_empty || histogram->weight == weight)
		return;
	histogram->min = was_empty ? min : MIN(histogram->min, min);
	histogram->max = was_empty ? max : MAX(histogram->max, max);
	confine_limits(histogram);
}

void histogram_record(struct histogram *histogram, uint64_t value, uint64_t weight)
{
	struct histogram_bin bin = { .bucket = bucket_of(value), .weight = weight };

	histogram_add_bins(histogram, &bin, 1, value, value);
}

void histogram_add(struct histogram *histogram, const struct histogram *other)
{
	histogram_add_bins(histogram, other->bins, other->nr_bins, other->min, other->max);
}

void histogram_subtract(struct histogram *histogram, const struct histogram *other)
{
	uint32_t kept = 0, at = 0;

	histogram->weight = 0;
	for (uint32_t i = 0; i < histogram->nr_bins; i++) {
		struct histogram_bin bin = histogram->bins[i];

		while (at < other->nr_bins && other->bins[at].bucket < bin.bucket)
			at++;
		if (at < other->nr_bins && other->bins[at].bucket == bin.bucket)
			bin.weight -= MIN(bin.weight, other->bins[at].weight);
		if (bin.weight)
			histogram->bins[kept++] = bin;
		histogram->weight += bin.weight;
	}
	histogram->nr_bins = kept;
	if (kept)
		confine_limits(histogram);
	else
		histogram_clear(histogram);
}

void histogram_scale(struct histogram *histogram, double factor)
{
	struct histogram scaled = {};

	for (uint32_t i = 0; i < histogram->nr_bins; i++)
		histogram_record(&scaled, llround(histogram_bin_value(histogram, i) * factor),
				 histogram->bins[i].weight);
	if (scaled.nr_bins) {
		scaled.min = llround(histogram->min * factor);
		scaled.max = llround(histogram->max * factor);
		confine_limits(&scaled);
	}
	histogram_clear(histogram);
	*histogram = scaled;
}

void histogram_clear(struct histogram *histogram)
{
	g_free(histogram->bins);
	*histogram = (struct histogram){};
}

static double bin_low(const struct histogram *histogram, uint32_t bin)
{
	return bin ? bucket_low(histogram->bins[bin].bucket) : histogram->min;
}

static double bin_high(const struct histogram *histogram, uint32_t bin)
{
	return bin + 1 < histogram->nr_bins ? bucket_high(histogram->bins[bin].bucket)
					    : histogram->max;
}

double histogram_bin_value(const struct histogram *histogram, uint32_t bin)
{
	return (bin_low(histogram, bin) + bin_high(histogram, bin)) / 2;
}

/* The calls of a bin are taken to lie evenly over its values, or over one step if that is wider. */
static double bin_reach(const struct histogram *histogram, uint32_t bin, double step)
{
	return MAX(bin_high(histogram, bin) - bin_low(histogram, bin), step) / 2;
}

/* The weight below @value, counting from bin @first. */
static double weight_below(const struct histogram *histogram, uint32_t first, double value,
			   double step)
{
	double weight = 0;

	for (uint32_t bin = first; bin < histogram->nr_bins; bin++) {
		double reach = bin_reach(histogram, bin, step);
		double past = value - (histogram_bin_value(histogram, bin) - reach);

		if (past <= 0)
			break;
		weight += histogram->bins[bin].weight * MIN(past / (2 * reach), 1);
	}
	return weight;
}

/* Where bins overlap, the value that has @wanted weight below it, counting from @bin. */
static double search_overlap(const struct histogram *histogram, uint32_t bin, double wanted,
			     double step)
{
	double low = histogram_bin_value(histogram, bin) - step, high = low + 2 * step;

	while (bin && histogram_bin_value(histogram, bin - 1) + step / 2 > low)
		wanted += histogram->bins[--bin].weight;
	while (high - low > step / 256) {
		double middle = (low + high) / 2;

		if (weight_below(histogram, bin, middle, step) < wanted)
			low = middle;
		else
			high = middle;
	}
	return (low + high) / 2;
}

double histogram_quantile(const struct histogram *histogram, double fraction, double step)
{
	double wanted = fraction * histogram->weight, value, reach;
	uint32_t bin = 0;

	if (!histogram->nr_bins)
		return NAN;
	while (bin + 1 < histogram->nr_bins && wanted > histogram->bins[bin].weight)
		wanted -= histogram->bins[bin++].weight;

	/* A counter that advances one at a time reads true values. */
	step = step > 1 ? step : 0;
	reach = bin_reach(histogram, bin, step);
	value = histogram_bin_value(histogram, bin);
	if (step && 2 * reach == step && value < 0x1p40)
		value = search_overlap(histogram, bin, wanted, step);
	else
		value += reach * (2 * wanted / MAX(histogram->bins[bin].weight, 1) - 1);
	return CLAMP(value, histogram->min, histogram->max);
}

double histogram_mean(const struct histogram *histogram)
{
	double sum = 0;

	for (uint32_t bin = 0; bin < histogram->nr_bins; bin++)
		sum += histogram_bin_value(histogram, bin) * histogram->bins[bin].weight;
	return histogram->weight ? sum / histogram->weight : NAN;
}

uint64_t histogram_weight_from(const struct histogram *histogram, uint32_t bucket)
{
	uint64_t weight = 0;

	for (uint32_t bin = histogram->nr_bins; bin && histogram->bins[bin - 1].bucket >= bucket;)
		weight += histogram->bins[--bin].weight;
	return weight;
}
