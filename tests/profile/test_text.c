// SPDX-License-Identifier: MIT
/* Names and numbers, as tables show them; and the names of output files. */
#include "tools/util/output.h"
#include "tools/view/name.h"
#include "tools/view/units.h"

#include <locale.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_text(char *seen, const char *expected)
{
	assert_string_equal(seen, expected);
	g_free(seen);
}

static void plain_names(G_GNUC_UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "void ns::Map<int, std::pair<a, b> >::get<long>(int (*)(char)) const &",
		  "ns::Map::get" },
		{ "(anonymous namespace)::parse(char const*)", "(anonymous namespace)::parse" },
		{ "std::less<int>::operator()(int, int) const", "std::less::operator()" },
		{ "bool operator< <int>(A<int>, A<int>)", "operator<" },
		{ "Ptr<A>::operator->() const", "Ptr::operator->" },
		{ "operator new(unsigned long)", "operator new" },
		{ "A::operator bool() const", "A::operator bool" },
		{ "run(int)::{lambda(int)#1}::operator()(int) const",
		  "run::{lambda(int)#1}::operator()" },
		{ "<alloc::vec::Vec<T> as core::ops::Drop>::drop",
		  "<alloc::vec::Vec<T> as core::ops::Drop>::drop" },
		{ "java.util.HashMap.<init>(I)V", "java.util.HashMap.<init>" },
		{ "main.(*Server).Serve", "main.(*Server).Serve" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_text(name_plain(cases[i][0]), cases[i][1]);
}

static void the_own_name_goes_last(G_GNUC_UNUSED void **state)
{
	const char *name = "int boost::detail::Table<int, long>::insert_unique(int) const";

	assert_text(name_fit(name, 61), name);
	assert_text(name_fit(name, 60), "boost::detail::Table<int, long>::insert_unique");
	assert_text(name_fit(name, 40), "boost::detail::Table<>::insert_unique");
	assert_text(name_fit(name, 25), "..Table<>::insert_unique");
	assert_text(name_fit(name, 13), "insert_unique");
	assert_text(name_fit(name, 8), "insert..");
}

static void no_folded_name_passes_for_the_only_one(G_GNUC_UNUSED void **state)
{
	const char *name = "audit | shop::Stock<int, long>::count | shop::sum_prices";

	assert_text(name_fit(name, 56), name);
	assert_text(name_fit(name, 54), "audit | shop::Stock<>::count | shop::sum_prices");
	assert_text(name_fit(name, 34), "audit | shop::Stock<>::count | +1");
	assert_text(name_fit(name, 12), "audit | +2");
}

static void any_bytes_fit_any_width(G_GNUC_UNUSED void **state)
{
	static const char *const pieces[] = { "<", ">",	       "(",	 ")",  "::",   ".",
					      " ", "operator", "ab",	 "漢", "\033", "\377",
					      "{", "]",	       " const", "-",  " | " };
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);

	for (int round = 0; round < 20000; round++) {
		g_autoptr(GString) name = g_string_new(NULL);
		int width = g_rand_int_range(dice, 1, 30);
		g_autofree char *fitted = NULL;

		for (int count = g_rand_int_range(dice, 0, 25); count--;)
			g_string_append(name,
					pieces[g_rand_int_range(dice, 0, G_N_ELEMENTS(pieces))]);
		fitted = name_fit(name->str, width);
		assert_true(g_utf8_validate(fitted, -1, NULL));
		assert_null(strchr(fitted, '\033'));
		assert_in_range(name_width(fitted), 0, width);
	}
}

static void numbers(G_GNUC_UNUSED void **state)
{
	char text[UNIT_TEXT_SIZE];

	assert_string_equal(unit_format(text, UNIT_NS, 999.6, 0), "1.00us");
	assert_string_equal(unit_format(text, UNIT_NS, 9.996e6, 0), "10.0ms");
	assert_string_equal(unit_format(text, UNIT_NS, -6e9, 0), "-6.00s");
	assert_string_equal(unit_format(text, UNIT_TICKS, 52, 2600000000), "20.0ns");
	assert_string_equal(unit_format(text, UNIT_TICKS, 52, 0), "52");
	assert_string_equal(unit_format(text, UNIT_COUNT, 1234567, 0), "1.23M");
	assert_string_equal(unit_format(text, UNIT_CALLS, 72000001, 0), "72000001");
	assert_string_equal(unit_format(text, UNIT_PERCENT, 0.05, 0), "0.1%");
	assert_string_equal(unit_format(text, UNIT_RATIO, NAN, 0), "-");
	for (int tenth = -30; tenth < 190; tenth++)
		for (enum unit unit = UNIT_TICKS; unit <= UNIT_RATIO; unit++)
			assert_in_range(strlen(unit_format(text, unit, pow(10, tenth / 10.0), 0)),
					1, UNIT_WIDTH);
}

static void ranks_get_files_of_their_own(G_GNUC_UNUSED void **state)
{
	static const char *const launchers[][2] = {
		{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
		{ "PMI_RANK", "PMI_SIZE" },
		{ "SLURM_PROCID", "SLURM_NTASKS" },
	};
	g_autofree char *with_host = g_strdup_printf("%s-42-100%%", g_get_host_name());

	clearenv();
	assert_text(output_name(NULL, 42, NULL), "percall.out");
	assert_text(output_name("%h-%p-100%%", 42, NULL), with_host);
	assert_null(output_name("100%", 42, NULL));
	for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
		clearenv();
		setenv(launchers[i][0], "0", true);
		setenv(launchers[i][1], "1", true);
		assert_text(output_name(NULL, 42, NULL), "percall.out");
		setenv(launchers[i][1], "4", true);
		assert_text(output_name(NULL, 42, NULL), "percall.out.0");
		setenv(launchers[i][0], "3", true);
		assert_text(output_name("prof.%r", 42, NULL), "prof.3");
		assert_text(output_name("prof", 42, NULL), "prof.3");
		assert_text(output_name("/dev/null", 42, NULL), "/dev/null");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(plain_names),
		cmocka_unit_test(the_own_name_goes_last),
		cmocka_unit_test(no_folded_name_passes_for_the_only_one),
		cmocka_unit_test(any_bytes_fit_any_width),
		cmocka_unit_test(numbers),
		cmocka_unit_test(ranks_get_files_of_their_own),
	};

	setlocale(LC_CTYPE, "C.UTF-8");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
