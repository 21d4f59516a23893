// SPDX-License-Identifier: MIT
/* The readers of jitdumps and perf maps, and the library's log, against a model of memory. */
#include <errno.h>
#include <fcntl.h>
#include <percall/jit.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "tools/jit/source.h"

#define BASE 0x10000
#define SPACE 4096
#define BOOTED 1000000000000

static const char *label_at(const struct code_source *source, uint64_t address)
{
	const struct jit_code *code = code_source_find(source, address, 1);

	return code ? code->label : "";
}

/* In pieces of @step bytes, as when the file is read while it is being written. */
static struct code_source *parse(bool is_map, const void *bytes, size_t size, size_t step)
{
	struct code_source *source = code_source_new(-1, is_map);

	for (size_t at = 0; at < size; at += step) {
		g_byte_array_append(source->input, (const uint8_t *)bytes + at,
				    MIN(step, size - at));
		if (is_map)
			perf_map_parse(source, at + step >= size);
		else
			dump_parse(source, UINT64_MAX);
	}
	return source;
}

static void a_map_loses_only_its_bad_lines(void **state)
{
	static const char map[] = "1000 10 plain\n"
				  "0x2000 0X10 with prefix, and spaces\r\n"
				  "\n"
				  "  3000\t1F\tpadded  \n"
				  "zzz 10 no address\n"
				  "4000 no size\n"
				  "4100 10\n"
				  "-4200 10 negative\n"
				  "fffffffffffffff0 20 wraps\n"
				  "11111111111111111 1 too long\n"
				  "1008 10 replaces\n"
				  "5000 10 unended";

	(void)state;
	for (size_t step = 1; step < sizeof(map); step += 7) {
		struct code_source *source = parse(true, map, sizeof(map) - 1, step);

		code_source_advance(source, 0);
		assert_string_equal(label_at(source, 0x1000), "");
		assert_string_equal(label_at(source, 0x1017), "replaces");
		assert_string_equal(label_at(source, 0x200f), "with prefix, and spaces");
		assert_string_equal(label_at(source, 0x2010), "");
		assert_string_equal(label_at(source, 0x301e), "padded");
		assert_string_equal(label_at(source, 0x5000), "unended");
		assert_int_equal(g_tree_nnodes(source->codes), 4);
		assert_int_equal(source->bad_entries, 6);
		code_source_free(source);
	}
}

static void an_endless_line_is_skipped(void **state)
{
	g_autofree char *junk = g_strnfill(10 * LABEL_MAX, '1');
	g_autofree char *map = g_strconcat(junk, " 10 junk\n2000 10 good\n", NULL);
	struct code_source *source = parse(true, map, strlen(map), 4096);

	(void)state;
	code_source_advance(source, 0);
	assert_string_equal(label_at(source, 0x2000), "good");
	assert_int_equal(source->bad_entries, 1);
	code_source_free(source);
}

static void our_map_is_deleted_even_if_a_search_found_it_first(void **state)
{
	g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", getpid());
	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW, 0600);
	struct jit *jit = jit_new(getpid(), NULL);

	(void)state;
	assert_true(dprintf(fd, "1000 10 early\n") > 0);
	jit_advance(jit, BOOTED);
	assert_non_null(jit_find(jit, 0x1000));
	jit_adopt_map(jit, fd);
	jit_release(jit);
	assert_int_equal(unlink(path), -1);
}

static void add_load(GByteArray *dump, int number)
{
	g_autofree char *name = g_strdup_printf("code %d", number);
	struct dump_load load = { .pid = 77, .start = BASE + number * 32, .size = 24 };
	uint8_t code[24];

	memset(code, 0x90, sizeof(code));
	load.record =
		(struct dump_record){ DUMP_LOAD, sizeof(load) + strlen(name) + 1 + sizeof(code),
				      BOOTED + 100 + number };
	g_byte_array_append(dump, (const uint8_t *)&load, sizeof(load));
	g_byte_array_append(dump, (const uint8_t *)name, strlen(name) + 1);
	g_byte_array_append(dump, code, sizeof(code));
}

static GByteArray *dump_new(void)
{
	const struct dump_header header = { DUMP_MAGIC, 1, sizeof(header), .pid = 77 };

	return g_byte_array_append(g_byte_array_new(), (const uint8_t *)&header, sizeof(header));
}

static void a_dump_is_replayed_in_time(void **state)
{
	const struct dump_move move = { { DUMP_MOVE, sizeof(move), BOOTED + 200 },
					.from = BASE,
					.start = BASE + 40,
					.size = 24 };
	g_autoptr(GByteArray) dump = dump_new();
	struct code_source *source;

	(void)state;
	add_load(dump, 0);
	add_load(dump, 1);
	g_byte_array_append(dump, (const uint8_t *)&move, sizeof(move));
	source = parse(false, dump->data, dump->len, 1);

	code_source_advance(source, BOOTED + 100);
	assert_string_equal(label_at(source, BASE), "code 0");
	assert_string_equal(label_at(source, BASE + 40), "");
	code_source_advance(source, BOOTED + 199);
	assert_string_equal(label_at(source, BASE + 40), "code 1");
	code_source_advance(source, BOOTED + 200);
	assert_string_equal(label_at(source, BASE), "");
	assert_string_equal(label_at(source, BASE + 40), "code 0");
	assert_int_equal(source->bad_entries, 0);
	code_source_free(source);
}

static void a_dump_loses_only_its_bad_record(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(7);

	(void)state;
	for (int round = 0; round < 2000; round++) {
		int bad = g_rand_int_range(random, 0, 8);
		g_autoptr(GByteArray) dump = dump_new();
		struct code_source *source;

		for (int i = 0; i < 12; i++) {
			size_t start = dump->len;
			uint32_t wild = g_rand_int(random) >> g_rand_int_range(random, 0, 22) | 512;

			add_load(dump, i);
			if (i == bad && round % 3 == 0)
				g_byte_array_set_size(
					dump, g_rand_int_range(random, start + 1, dump->len));
			else if (i == bad)
				memcpy(dump->data + start + (round % 3 - 1) * sizeof(wild), &wild,
				       sizeof(wild));
		}
		source = parse(false, dump->data, dump->len, g_rand_int_range(random, 1, 300));
		code_source_advance(source, UINT64_MAX);
		for (int i = 0; i < 12; i++) {
			g_autofree char *name = g_strdup_printf("code %d", i);

			if (i != bad)
				assert_string_equal(label_at(source, BASE + i * 32), name);
		}
		code_source_free(source);
	}
}

static struct jit_code *own_code(struct jit *jit, uint64_t address)
{
	jit_read(jit, false);
	jit_advance(jit, UINT64_MAX);
	return jit_find(jit, address);
}

static size_t log_bytes(void)
{
	struct stat status;
	size_t total = 0;

	for (int fd = 0; fd < 1024; fd++) {
		g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
		g_autofree char *target = g_file_read_link(path, NULL);

		if (target && strstr(target, CODE_LOG_NAME) && !fstat(fd, &status))
			total += status.st_size;
	}
	return total;
}

static void the_log_keeps_what_is_in_force_and_stays_small(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(11);
	static int owner[SPACE]; /* the number of the code at each byte, plus one */
	struct jit *jit;

	(void)state;
	for (int number = 1; number <= 300000; number++) {
		int start = g_rand_int_range(random, 0, SPACE - 64),
		    size = g_rand_int_range(random, 1, 64);
		bool remove = number % 5 == 0;
		char name[16];

		if (remove && !(owner[start] && (!start || owner[start - 1] != owner[start])))
			continue;
		for (int at = start; at < start + (remove ? 1 : size); at++) {
			int old = owner[at];

			for (int i = MAX(at - 64, 0); old && i < MIN(at + 64, SPACE); i++)
				owner[i] = owner[i] == old ? 0 : owner[i];
		}
		for (int at = start; !remove && at < start + size; at++)
			owner[at] = number;
		g_snprintf(name, sizeof(name), "%d", number);
		assert_int_equal(remove ? percall_code_remove((char *)BASE + start)
					: percall_code_add((char *)BASE + start, size, name),
				 0);
	}
	assert_in_range(log_bytes(), 1, 2 << 20);

	jit = jit_new(getpid(), NULL);
	jit_advance(jit, UINT64_MAX);
	for (int at = 0; at < SPACE; at++) {
		struct jit_code *code = own_code(jit, BASE + at);

		assert_int_equal(code ? g_ascii_strtoll(code->label, NULL, 10) : 0, owner[at]);
	}
	jit_release(jit);
}

static void a_forked_child_gets_its_own_log(void **state)
{
	struct jit *jit;
	int status;

	(void)state;
	percall_code_add((void *)0x100, 8, "inherited");
	percall_code_add((void *)0x200, 8, "parent's");
	if (!fork()) {
		percall_code_add((void *)0x200, 8, "child's");
		jit = jit_new(getpid(), NULL);
		_exit(strcmp(own_code(jit, 0x100)->label, "inherited") != 0 ||
		      strcmp(own_code(jit, 0x200)->label, "child's") != 0);
	}
	wait(&status);
	assert_int_equal(status, 0);
	jit = jit_new(getpid(), NULL);
	assert_string_equal(own_code(jit, 0x200)->label, "parent's");
	jit_release(jit);
}

static void bad_arguments_are_refused(void **state)
{
	g_autofree char *name = g_strnfill(PERCALL_CODE_NAME_MAX + 1, 'x');

	(void)state;
	assert_int_equal(percall_code_add(NULL, 8, "name"), -EINVAL);
	assert_int_equal(percall_code_add((void *)8, 0, "name"), -EINVAL);
	assert_int_equal(percall_code_add((void *)8, SIZE_MAX, "name"), -EINVAL);
	assert_int_equal(percall_code_add((void *)8, 8, NULL), -EINVAL);
	assert_int_equal(percall_code_add((void *)8, 8, name), -ENAMETOOLONG);
	assert_int_equal(percall_code_add((void *)8, 8, name + 1), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_map_loses_only_its_bad_lines),
		cmocka_unit_test(an_endless_line_is_skipped),
		cmocka_unit_test(our_map_is_deleted_even_if_a_search_found_it_first),
		cmocka_unit_test(a_dump_is_replayed_in_time),
		cmocka_unit_test(a_dump_loses_only_its_bad_record),
		cmocka_unit_test(the_log_keeps_what_is_in_force_and_stays_small),
		cmocka_unit_test(a_forked_child_gets_its_own_log),
		cmocka_unit_test(bad_arguments_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
