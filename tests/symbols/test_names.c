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
		cmocka_unit_test(a_mapping_replaces_what_it_overlaps),
		cmocka_unit_test(a_running_function_is_found),
		cmocka_unit_test(a_file_may_be_rewritten_once_it_is_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
