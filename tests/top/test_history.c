// SPDX-License-Identifier: MIT
/* Sparklines, against programs whose load over time is known. */
#include "tools/top/history.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define SECOND 1000000000ULL

static const uint64_t key = 42;

static void add(struct history *history, uint64_t now_ns, uint64_t self)
{
	g_autoptr(profile_t) profile = profile_new();
	uint32_t thread = profile_thread(profile, profile_process(profile, 1, "a"), 1, "a");
	uint32_t path =
		profile_path(profile, thread, PROFILE_NONE, profile_synthetic(profile, "f"));

	profile_costs(profile, path)->self = self;
	profile->duration_ns = now_ns;
	history_add(history, profile, &key);
}

static void assert_levels(const struct history *history, const char *expected)
{
	char observed[HISTORY_SLOTS + 1] = "";
	struct sparkline line;

	history_get(history, key, &line);
	for (int i = 0; i < HISTORY_SLOTS; i++)
		observed[i] = '0' + line.level[i];
	assert_string_equal(observed, expected);
}

static void a_burst_moves_left_and_leaves(void **state G_GNUC_UNUSED)
{
	struct history *history = history_new();

	add(history, 4 * SECOND, 1000);
	add(history, 8 * SECOND, 1400);
	assert_levels(history, "000000000000084");
	add(history, 60 * SECOND, 1400);
	assert_levels(history, "840000000000000");
	add(history, 68 * SECOND, 1400);
	assert_levels(history, "000000000000000");
	history_free(history);
}

static void a_steady_load_is_flat_at_any_refresh(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);
	struct history *history = history_new();
	uint64_t now = 60 * SECOND;

	for (int i = 0; i < 1000; i++) {
		now += (uint64_t)g_rand_int_range(dice, 1, 1 << g_rand_int_range(dice, 4, 18)) *
		       1000000;
		add(history, now, now / 2);
		assert_levels(history, "888888888888888");
	}
	history_free(history);
}

static void a_function_that_is_gone_is_forgotten(void **state G_GNUC_UNUSED)
{
	g_autoptr(profile_t) empty = profile_new();
	struct history *history = history_new();

	add(history, SECOND, 1000);
	empty->duration_ns = 2 * SECOND;
	history_add(history, empty, NULL);
	assert_levels(history, "000000000000000");
	history_free(history);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_burst_moves_left_and_leaves),
		cmocka_unit_test(a_steady_load_is_flat_at_any_refresh),
		cmocka_unit_test(a_function_that_is_gone_is_forgotten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
