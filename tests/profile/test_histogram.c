// SPDX-License-Identifier: MIT
/* Percentiles from histograms, against those of the values themselves. */
#include "tools/profile/histogram.h"

#include <glib.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define CALLS 5000
#define STEP 26

static int rising(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void percentiles_are_good_to_3_percent(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);

	for (int bits = 2; bits < 44; bits++) {
		struct histogram histogram = {};
		uint64_t values[CALLS];

		for (int i = 0; i < CALLS; i++) {
			values[i] = exp2(bits + 6 * pow(g_rand_double(dice), 3));
			histogram_record(&histogram, values[i], 1);
		}
		qsort(values, CALLS, sizeof(*values), rising);
		assert_int_equal(histogram.min, values[0]);
		assert_int_equal(histogram.max, values[CALLS - 1]);
		for (int at = 0; at < CALLS; at += 50) {
			double seen = histogram_quantile(&histogram, (at + 0.5) / CALLS, 1);

			assert_float_equal(seen / values[at], 1, 0.03);
		}
		histogram_clear(&histogram);
	}
}

/* A raw median would be off by up to 13 ticks. */
static void the_median_lies_between_the_steps_of_the_clock(G_GNUC_UNUSED void **state)
{
	for (int cost = 30; cost < 600; cost++) {
		struct histogram histogram = {};

		for (int phase = 0; phase < STEP; phase++)
			histogram_record(&histogram, (uint64_t)((phase + cost) / STEP) * STEP, 100);
		assert_float_equal(histogram_quantile(&histogram, 0.5, STEP), cost,
				   3 + cost * 0.016);
		histogram_clear(&histogram);
	}
}

static void a_constant_count_is_exact(G_GNUC_UNUSED void **state)
{
	struct histogram histogram = {};

	assert_true(isnan(histogram_quantile(&histogram, 0.5, 1)));
	histogram_record(&histogram, 1000003, 7);
	assert_true(histogram_quantile(&histogram, 0.5, 1) == 1000003);
	assert_true(histogram_quantile(&histogram, 0.99, STEP) == 1000003);
	histogram_clear(&histogram);
}

static void an_interval_forgets_an_earlier_stall(G_GNUC_UNUSED void **state)
{
	struct histogram before = {}, after = {};

	histogram_record(&before, 1000000, 1);
	histogram_add(&after, &before);
	histogram_record(&after, 1000, 5);
	histogram_subtract(&after, &before);
	assert_int_equal(after.weight, 5);
	assert_in_range(after.max, 1000, 1030);
	histogram_clear(&before);
	histogram_clear(&after);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_are_good_to_3_percent),
		cmocka_unit_test(the_median_lies_between_the_steps_of_the_clock),
		cmocka_unit_test(a_constant_count_is_exact),
		cmocka_unit_test(an_interval_forgets_an_earlier_stall),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
