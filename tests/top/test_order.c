// SPDX-License-Identifier: MIT
/* top's radix sorts, against the comparison sort of reports. */
#include "tools/top/frame.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static struct profile *make_profile(GRand *dice, uint32_t count)
{
	struct profile *profile = profile_new();
	uint32_t thread = profile_thread(profile, profile_process(profile, 1, "a"), 1, "a");
	uint32_t module = profile_module(profile, "/a", "");

	for (uint32_t i = 0; i < count; i++) {
		g_autofree char *name = g_strdup_printf(
			"%.*s%c%x", g_rand_int_range(dice, 0, 20), "std::Vector<é>::push",
			g_rand_int_range(dice, 'A', 'z'), g_rand_int_range(dice, 0, 300));
		uint32_t function = profile_function(profile, module, name, NULL, i);
		uint32_t path = profile_path(profile, thread, PROFILE_NONE, function);
		uint64_t value = (uint64_t)g_rand_int(dice) << 16 >> g_rand_int_range(dice, 0, 50);

		profile->paths[path].calls = 1;
		profile_costs(profile, path)->self = value;
		if (g_rand_boolean(dice))
			histogram_record(
				profile_histogram(profile, thread, function, PROFILE_TICKS), value,
				1);
	}
	return profile;
}

static void check_order(struct frame *frame, const char *name, bool reverse)
{
	const struct column *column = column_find(frame->view, name, NULL);
	g_autoptr(GPtrArray) expected = view_functions(frame->view);
	char unused[UNIT_TEXT_SIZE];

	column_sort(frame->view, column, reverse, expected);
	frame_sort(frame, column, reverse);
	assert_int_equal(frame->functions->len, expected->len);
	for (unsigned int i = 0; i < expected->len; i++) {
		const struct view_row *ours = frame->functions->pdata[i],
				      *theirs = expected->pdata[i];
		double a = column_value(frame->view, column, ours);
		double b = column_value(frame->view, column, theirs);

		assert_true(a == b || (isnan(a) && isnan(b)));
		if (column->unit == UNIT_TEXT)
			assert_int_equal(
				g_ascii_strcasecmp(
					column_text(frame->view, column, ours, false, unused),
					column_text(frame->view, column, theirs, false, unused)),
				0);
	}
}

static void orders_agree(void **state G_GNUC_UNUSED)
{
	static const uint32_t sizes[] = { 0, 1, 2, 100, 256, 257, 20000 };
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		g_autoptr(profile_t) profile = make_profile(dice, sizes[i]);
		struct frame *frame = frame_new(profile, &(struct wish){}, NULL);

		for (int reverse = 0; reverse < 2; reverse++) {
			check_order(frame, "self", reverse);
			check_order(frame, "p99", reverse);
			check_order(frame, "name", reverse);
		}
		frame_unref(frame);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(orders_agree) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
