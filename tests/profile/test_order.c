// SPDX-License-Identifier: MIT
/* The radix sorts of rows, against what an order means. */
#include "tools/view/column.h"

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

static void check_pair(struct view *view, const struct column *column, bool reverse,
		       const struct view_row *first, const struct view_row *second)
{
	double a = column_value(view, column, first), b = column_value(view, column, second);
	int sign = reverse ? -1 : 1;

	if (column->unit == UNIT_TEXT)
		assert_true(sign * g_ascii_strcasecmp(view_name(view, first),
						      view_name(view, second)) <=
			    0);
	else if (a == b || (isnan(a) && isnan(b)))
		assert_true(strcmp(view_name(view, first), view_name(view, second)) <= 0);
	else
		assert_true(isnan(b) || sign * a > sign * b);
}

static void check_order(struct view *view, const char *name, bool reverse)
{
	const struct column *column = column_find(view, name, NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) rows = view_functions(view);

	column_sort(view, column, reverse, rows);
	for (unsigned int i = 0; i < rows->len; i++) {
		g_hash_table_add(seen, rows->pdata[i]);
		if (i)
			check_pair(view, column, reverse, rows->pdata[i - 1], rows->pdata[i]);
	}
	assert_int_equal(g_hash_table_size(seen), view->profile->nr_functions);
}

static void rows_are_in_order(void **state G_GNUC_UNUSED)
{
	static const uint32_t sizes[] = { 0, 1, 2, 100, 256, 257, 20000 };
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		g_autoptr(profile_t) profile = make_profile(dice, sizes[i]);
		g_autoptr(view_t) view = view_new(profile, NULL);

		for (int reverse = 0; reverse < 2; reverse++) {
			check_order(view, "self", reverse);
			check_order(view, "p99", reverse);
			check_order(view, "name", reverse);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(rows_are_in_order) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
