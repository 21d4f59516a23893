// SPDX-License-Identifier: MIT
/* Metrics from one scrape to the next. */
#include "tools/serve/metrics.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Scrapes a snapshot in which "a" and "b" have taken so many seconds, and looks for @wanted. */
static bool scrape_has(struct metrics *metrics, int a, int b, const char *wanted)
{
	g_autoptr(profile_t) profile = profile_new();
	uint32_t thread = profile_thread(profile, profile_process(profile, 1, ""), 1, "");
	g_autofree char *page = NULL;
	size_t size;
	FILE *out = open_memstream(&page, &size);

	profile->tick_hz = 1000;
	for (int i = 0; i < 2; i++) {
		uint32_t function = profile_function(profile, profile_module(profile, "m", ""),
						     i ? "b" : "a", NULL, 0);
		uint32_t path = profile_path(profile, thread, PROFILE_NONE, function);

		profile_costs(profile, path)->self = profile->tick_hz * (i ? b : a);
	}
	metrics_write(metrics, profile, out);
	fclose(out);
	return strstr(page, wanted);
}

static void an_estimate_that_shrinks_is_no_reset(G_GNUC_UNUSED void **state)
{
	struct metrics *metrics = metrics_new(2, NULL);

	assert_true(
		scrape_has(metrics, 10, 1, "self_seconds_total{function=\"a\",module=\"m\"} 10\n"));
	assert_true(
		scrape_has(metrics, 9, 3, "self_seconds_total{function=\"a\",module=\"m\"} 10\n"));
	assert_true(
		scrape_has(metrics, 11, 3, "self_seconds_total{function=\"a\",module=\"m\"} 11\n"));
	metrics_free(metrics);
}

static void a_function_keeps_its_place_until_far_outdone(G_GNUC_UNUSED void **state)
{
	struct metrics *metrics = metrics_new(1, NULL);

	assert_false(scrape_has(metrics, 10, 9, "function=\"b\""));
	assert_false(scrape_has(metrics, 10, 15, "function=\"b\""));
	assert_true(scrape_has(metrics, 10, 25, "function=\"b\""));
	assert_false(scrape_has(metrics, 10, 25, "function=\"a\""));
	metrics_free(metrics);
}

static void patterns_may_name_what_has_not_run_yet(G_GNUC_UNUSED void **state)
{
	char *patterns[] = { "later, b", NULL };
	struct metrics *metrics = metrics_new(5, patterns);

	assert_true(scrape_has(metrics, 10, 1, "function=\"b\""));
	assert_false(scrape_has(metrics, 10, 1, "function=\"a\""));
	metrics_free(metrics);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_estimate_that_shrinks_is_no_reset),
		cmocka_unit_test(a_function_keeps_its_place_until_far_outdone),
		cmocka_unit_test(patterns_may_name_what_has_not_run_yet),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
