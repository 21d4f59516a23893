// SPDX-License-Identifier: MIT
/* Demangling, and the set of a process's mappings. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#include <cmocka.h>

#include "tools/symbols/maps.h"

#define PAGES 256

static void names_read_as_they_were_written(void **state)
{
	static const char *const cases[][3] = {
		{ "main", "main", "" },
		{ "parse.constprop.0.isra.0", "parse", "[clone .constprop.0.isra.0]" },
		{ "parse.part.0", "parse.part.0", "" },
		{ "_ZN3MapIilE3getEi", "Map<int, long>::get", "(int)" },
		{ "_Z3maxIiET_S0_S0_", "max<int>", "(int, int)" },
		{ "_Zli3_kge", "operator\"\" _kg", "(long double)" },
		{ "_ZZ4mainENKUlvE_clEv", "main::{lambda()#1}::operator()", "() const" },
		{ "_Z4workv.isra.0", "work", "() [clone .isra.0]" },
		{ "_Znwm@plt", "operator new@plt", "(unsigned long)" },
		{ "_ZN4demo4sort6bubble17h0123456789abcdefE", "demo::sort::bubble", "" },
		{ "_RINvCs1234_4demo7largestlEB2_", "demo::largest::<i32>", "" },
		{ "__physics_MOD_step", "physics::step", "" },
		{ "runtime.goexit.abi0", "runtime.goexit", "[clone .abi0]" },
		{ "main.(*Pool).isra.get", "main.(*Pool).isra.get", "" },
		{ "_Zbroken", "_Zbroken", "" },
	};

	(void)state;
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct symbol_name name = symbol_demangle(cases[i][0]);

		assert_string_equal(name.name, cases[i][1]);
		assert_string_equal(name.signature ?: "", cases[i][2]);
	}
}

static void long_names_are_demangled(void **)
{
	g_autoptr(GString) linkage = g_string_new("_ZN5TupleI");
	g_autoptr(GString) expected = g_string_new("Tuple<");

	for (int i = 0; i < 500; i++) {
		g_string_append_printf(linkage, "20element_type_%07d", i);
		g_string_append_printf(expected, "%selement_type_%07d", i ? ", " : "", i);
	}
	g_string_append(linkage, "E3getEi");
	g_string_append(expected, ">::get");
	assert_string_equal(symbol_demangle(linkage->str).name, expected->str);
	assert_string_equal(symbol_demangle(linkage->str).signature, "(int)");
}

/* Appends the type P<T, T>, where T is the same again, @depth times over. It reads as 2^@depth. */
static void append_doubling(GString *linkage, int depth)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

	g_string_append(linkage, "1PI");
	for (int i = 1; i < depth; i++)
		g_string_append(linkage, "S_I");
	g_string_append(linkage, "iiE");
	for (int i = 0; i < depth - 1; i++)
		g_string_append_printf(linkage, "S%c%c_E", digits[i / 36], digits[i % 36]);
}

static void no_name_takes_for_ever_or_overflows_the_stack(void **)
{
	g_autoptr(GString) linkage = g_string_new("_Z1f");
	g_autofree char *pointers = g_strnfill(500000, 'P');

	append_doubling(linkage, 2);
	assert_string_equal(symbol_demangle(linkage->str).signature,
			    "(P<P<int, int>, P<int, int> >)");
	append_doubling(g_string_assign(linkage, "_Z1f"), 60);
	assert_string_equal(symbol_demangle(linkage->str).name, "f");
	assert_string_equal(symbol_demangle(linkage->str).signature, "(...)");

	/* The search for a pack to expand prints nothing, so only a clock can end it. */
	append_doubling(g_string_assign(linkage, "_Z1fDp"), 60);
	assert_string_equal(symbol_demangle(linkage->str).signature, "(...)");

	g_string_printf(linkage, "_Z1f%si", pointers);
	assert_string_equal(symbol_demangle(linkage->str).name, "f");
}

static void a_mapping_replaces_what_it_overlaps(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	uint64_t inodes[PAGES] = {}, offsets[PAGES] = {};
	struct maps maps = {};

	(void)state;
	for (uint64_t inode = 1; inode < 2000; inode++) {
		uint64_t start = g_rand_int_range(random, 0, PAGES - 20);
		struct mapping added = { .start = start,
					 .end = start + g_rand_int_range(random, 1, 20),
					 .offset = 100,
					 .inode = inode,
					 .path = "" };

		maps_add(&maps, 0, &added);
		for (uint64_t at = added.start; at < added.end; at++) {
			inodes[at] = inode;
			offsets[at] = added.offset + at - start;
		}
		for (uint64_t at = 0; at < PAGES; at++) {
			const struct mapping *found = maps_find(&maps, at);

			assert_int_equal(found ? found->inode : 0, inodes[at]);
			assert_int_equal(found ? found->offset + at - found->start : 0,
					 offsets[at]);
		}
	}
	maps_clear(&maps);
}

static void a_running_function_is_found(void **state)
{
	uintptr_t address = (uintptr_t)a_running_function_is_found + 1;
	const struct mapping *mapping;
	const struct symbol *symbol;
	struct maps maps = {};

	(void)state;
	assert_true(maps_read(&maps, getpid()));
	mapping = maps_find(&maps, address);
	assert_non_null(mapping);
	symbol = binary_symbol_at(mapping->binary, address - mapping->bias);
	assert_string_equal(symbol->linkage, __func__);
	assert_memory_equal(binary_bytes(mapping->binary, symbol->address, symbol->size),
			    (void *)(address - 1), symbol->size);
	assert_null(binary_open_in(getpid(), mapping->path, mapping->inode + 1, NULL));
	maps_clear(&maps);
}

static void a_file_may_be_rewritten_once_it_is_open(void **state)
{
	g_autofree char *path = NULL, *bytes = NULL;
	int fd = g_file_open_tmp(NULL, &path, NULL);
	struct binary *binary;
	size_t size;

	(void)state;
	assert_true(g_file_get_contents("/bin/sh", &bytes, &size, NULL));
	assert_int_equal(write(fd, bytes, size), size);
	binary = binary_open(path, NULL);
	assert_int_equal(ftruncate(fd, 0), 0);
	close(fd);
	unlink(path);
	binary_symbols(binary, &size);
	assert_in_range(size, 100, 100000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_read_as_they_were_written),
		cmocka_unit_test(long_names_are_demangled),
		cmocka_unit_test(no_name_takes_for_ever_or_overflows_the_stack),
		cmocka_unit_test(a_mapping_replaces_what_it_overlaps),
		cmocka_unit_test(a_running_function_is_found),
		cmocka_unit_test(a_file_may_be_rewritten_once_it_is_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
