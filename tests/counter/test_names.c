// SPDX-License-Identifier: MIT
/* Names of events, counter arithmetic and derived figures. */
#include "lib/set/machine.h"
#include "tools/events/events.h"
#include "tools/profile/derived.h"

#include <linux/perf_event.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static GArray *parse(const char *list, GError **error)
{
	g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct percall_event));

	return events_parse(list, false, events, error) ? g_steal_pointer(&events) : NULL;
}

static void assert_names(const char *list, const char *expected)
{
	g_autoptr(GArray) events = parse(list, NULL);
	g_autoptr(GString) names = g_string_new(NULL);

	assert_non_null(events);
	for (unsigned int i = 0; i < events->len; i++)
		g_string_append_printf(names, "%s%s", i ? " " : "",
				       g_array_index(events, struct percall_event, i).name);
	assert_string_equal(names->str, expected);
}

static void assert_refused(const char *list, const char *words)
{
	g_autoptr(GError) error = NULL;

	assert_null(parse(list, &error));
	if (!strstr(error->message, words))
		fail_msg("'%s' gave: %s", list, error->message);
}

static void lists_as_people_type_them(void **state G_GNUC_UNUSED)
{
	assert_names(" CPU-Cycles ,,\r\nbranch_misses\n", "cycles branch-misses");
	assert_names("cycles:U,cycles:k,cycles:u:k,cycles:ppp,cycles",
		     "cycles:u cycles:k cycles:uk cycles");
	assert_names("ipc:k,{cs,llc-loads,cycles:k}:u,ticks",
		     "cycles:k instructions:k context-switches LLC-loads:u ticks");
	assert_refused("", "empty");
	assert_refused("{cycles", "no '}'");
	assert_refused("{cycles}x", "can follow");
	assert_refused("instrucions", "nearest: instructions");
	assert_refused("faults,page", "page-faults");
	assert_refused("nopmu/event=1/", "no PMU called 'nopmu'");
	assert_refused("software/config=x/", "takes a number");
	assert_refused("software/config=1", "not of the form");
}

static void assert_encoding(const char *name, uint32_t type, uint64_t config, bool user,
			    bool kernel)
{
	g_autoptr(GArray) events = parse(name, NULL);
	struct perf_event_attr attr = {};

	assert_non_null(events);
	percall_event_attr(&g_array_index(events, struct percall_event, 0), &attr);
	assert_int_equal(attr.type, type);
	assert_int_equal(attr.config, config);
	assert_int_equal(!attr.exclude_user, user);
	assert_int_equal(!attr.exclude_kernel, kernel);
}

/* The numbers are those that "perf stat -vv" prints. */
static void encodings_are_perfs(void **state G_GNUC_UNUSED)
{
	assert_encoding("instructions", PERF_TYPE_HARDWARE, 1, true, false);
	assert_encoding("ref-cycles:k", PERF_TYPE_HARDWARE, 9, false, true);
	assert_encoding("L1-dcache-load-misses:uk", PERF_TYPE_HW_CACHE, 0x10000, true, true);
	assert_encoding("dTLB-stores", PERF_TYPE_HW_CACHE, 0x103, true, false);
	assert_encoding("LLC-prefetch-misses", PERF_TYPE_HW_CACHE, 0x10202, true, false);
	assert_encoding("r1A8", PERF_TYPE_RAW, 0x1a8, true, false);
	assert_encoding("software/config=0x6,config1=0/k", PERF_TYPE_SOFTWARE, 6, false, true);
	assert_encoding("perf::BRANCH-MISSES", PERF_TYPE_HARDWARE, 5, true, false);
}

static bool is_instructions(const char *name)
{
	g_autoptr(GArray) events = parse(name, NULL);

	assert_non_null(events);
	return percall_event_is_instructions(&g_array_index(events, struct percall_event, 0));
}

static void instructions_under_other_names(void **state G_GNUC_UNUSED)
{
	assert_true(is_instructions("instructions:k"));
	assert_false(is_instructions("cycles") || is_instructions("ticks"));
#ifdef __x86_64__
	assert_true(is_instructions("r00c0") && is_instructions("r5300c0"));
	assert_false(is_instructions("r02c0") || is_instructions("r1000000c0"));
#else
	assert_true(is_instructions("r8"));
	assert_false(is_instructions("r11"));
#endif
}

static void lists_of_cpus(void **state G_GNUC_UNUSED)
{
	static const char *const bad[] = { "",	 "1,", "2-1", "-1",
					   "1-", "a",  "1 2", "0-99999999999999999999" };
	cpu_set_t cpus;

	assert_true(percall_parse_cpus("0-3, 8,1023", &cpus));
	assert_int_equal(CPU_COUNT(&cpus), 6);
	assert_true(CPU_ISSET(8, &cpus));
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		assert_false(percall_parse_cpus(bad[i], &cpus));
}

/* A mock counter runs up to its sign bit or its top and across, with no help from the kernel. */
static void narrow_counters_wrap(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	static const int widths[] = { 32, 40, 48 };

	for (int round = 0; round < 6000; round++) {
		int width = widths[round % 3];
		uint64_t mask = (1ULL << width) - 1, edge = round % 2 ? mask : mask / 2;
		uint64_t raw = edge - g_rand_int_range(random, 0, 1000), truth = g_rand_int(random);
		struct percall_perf_counter counter = { .shift = 64 - width };
		uint64_t offset = truth - ((int64_t)(raw << counter.shift) >> counter.shift);

		for (int read = 0; read < 8; read++) {
			int step = g_rand_int_range(random, 0, 600);

			assert_int_equal(percall_perf_extend(&counter, offset, raw), truth);
			raw = (raw + step) & mask;
			truth += step;
		}
	}
}

static double figure(const char *wanted, const char *list, const double *values)
{
	g_auto(GStrv) names = g_strsplit(list, ",", -1);
	struct derived found[DERIVED_MAX];
	size_t count = derived_find((const char **)names, g_strv_length(names), found);

	for (size_t i = 0; i < count; i++)
		if (!strcmp(found[i].name, wanted))
			return derived_value(&found[i], values);
	return -1;
}

static void ratios(void **state G_GNUC_UNUSED)
{
	assert_true(figure("ipc", "ticks,cycles,instructions", (double[]){ 1, 200, 500 }) == 2.5);
	assert_true(figure("ipc", "instructions:k,cycles:u,cycles:k", (double[]){ 6, 1, 3 }) == 2);
	assert_true(figure("ipc", "instructions:k,cycles:u", (double[]){ 6, 1 }) == -1);
	assert_true(isnan(figure("ipc", "cycles,instructions", (double[]){ 0, 5 })));
	assert_true(isnan(figure("ipc", "cycles,instructions", (double[]){ 5, NAN })));
	assert_true(figure("branch-miss-rate", "branches,branch-misses", (double[]){ 400, 10 }) ==
		    2.5);
}

/* One pipeline of 1000 slots, as each family of CPU would count it. */
static void top_down_shares(void **state G_GNUC_UNUSED)
{
	static const struct {
		const char *events;
		double values[5];
	} families[] = {
		{ "slots-total,slots-retired,slots-frontend,slots-backend",
		  { 1000, 400, 200, 300 } },
		{ "slots-issued,slots-retired,slots-frontend,slots-backend",
		  { 500, 400, 200, 300 } },
		{ "slots-cycles,slots-issued,slots-retired,slots-frontend,slots-recovery",
		  { 250, 460, 400, 200, 10 } },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
		assert_true(figure("retiring", families[i].events, families[i].values) == 40);
		assert_true(figure("bad-speculation", families[i].events, families[i].values) ==
			    10);
		assert_true(figure("frontend-bound", families[i].events, families[i].values) == 20);
		assert_true(figure("backend-bound", families[i].events, families[i].values) == 30);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_as_people_type_them),
		cmocka_unit_test(encodings_are_perfs),
		cmocka_unit_test(instructions_under_other_names),
		cmocka_unit_test(lists_of_cpus),
		cmocka_unit_test(narrow_counters_wrap),
		cmocka_unit_test(ratios),
		cmocka_unit_test(top_down_shares),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
