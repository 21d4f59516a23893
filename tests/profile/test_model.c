// SPDX-License-Identifier: MIT
/* Properties of the model, its file and its views, on seeded random profiles. */
#include "tools/merge/merge.h"
#include "tools/profile/file.h"
#include "tools/view/view.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SEEDS 40
#define FUNCTIONS 12

static uint32_t pick_function(struct profile *profile, GRand *dice)
{
	int number = g_rand_int_range(dice, 0, FUNCTIONS);
	g_autofree char *name = g_strdup_printf("f%d", number);

	return profile_function(profile,
				profile_module(profile, number % 3 ? "/bin/a" : "/lib/b", ""), name,
				NULL, number);
}

static void add_random_chain(struct profile *profile, GRand *dice)
{
	uint32_t process = profile_process(profile, g_rand_int_range(dice, 1, 3), "a");
	uint32_t thread = profile_thread(profile, process, g_rand_int_range(dice, 1, 4),
					 g_rand_boolean(dice) ? "x" : "y");
	uint32_t path = PROFILE_NONE;

	for (int depth = g_rand_int_range(dice, 1, 9); depth--;) {
		uint32_t function = pick_function(profile, dice);
		uint64_t ticks = (uint64_t)g_rand_int(dice) << g_rand_int_range(dice, 0, 12);

		path = profile_path(profile, thread, path, function);
		profile->paths[path].calls++;
		profile->paths[path].off_cpu_ns += g_rand_int(dice);
		profile_costs(profile, path)[0].self += ticks;
		profile_costs(profile, path)[0].variance += g_rand_int(dice);
		profile_costs(profile, path)[1].self += g_rand_int(dice);
		histogram_record(profile_histogram(profile, thread, function, 0), ticks, 1);
		profile_add_pc(profile, function, ticks % 4, 1);
		profile_add_slow_call(profile,
				      &(struct profile_slow_call){ .path = path, .ticks = ticks });
	}
}

static struct profile *random_profile(int seed)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
	struct profile *profile = profile_new();

	profile->tick_hz = 1000000000;
	profile->rank = seed;
	profile_event(profile, "instructions");
	profile_note(profile, "seed %d", seed);
	for (int chains = g_rand_int_range(dice, 1, 60); chains--;)
		add_random_chain(profile, dice);
	return profile;
}

static GBytes *bytes_of(const struct profile *profile)
{
	char *bytes;
	size_t size;
	FILE *out = open_memstream(&bytes, &size);

	profile_write(profile, out);
	fclose(out);
	return g_bytes_new_take(bytes, size);
}

static struct profile *read_bytes(const void *bytes, size_t size, GError **error)
{
	FILE *in = fmemopen((void *)bytes, size, "r");
	struct profile *profile = profile_read(in, "it", error);

	fclose(in);
	return profile;
}

static void assert_same(const struct profile *a, const struct profile *b)
{
	g_autoptr(GBytes) first = bytes_of(a);
	g_autoptr(GBytes) second = bytes_of(b);

	assert_true(g_bytes_equal(first, second));
}

static void loading_gives_what_was_saved(G_GNUC_UNUSED void **state)
{
	for (int seed = 0; seed < SEEDS; seed++) {
		g_autoptr(profile_t) profile = random_profile(seed);
		g_autoptr(GBytes) bytes = bytes_of(profile);
		g_autoptr(profile_t) loaded =
			read_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL);

		assert_non_null(loaded);
		assert_int_equal(loaded->nr_paths, profile->nr_paths);
		assert_memory_equal(loaded->costs, profile->costs,
				    2 * profile->nr_paths * sizeof(*profile->costs));
		assert_same(loaded, profile);
	}
}

static void every_cut_and_flip_is_noticed(G_GNUC_UNUSED void **state)
{
	g_autoptr(profile_t) profile = random_profile(3);
	size_t size;
	g_autofree uint8_t *bytes = g_bytes_unref_to_data(bytes_of(profile), &size);

	for (size_t at = 1; at < size; at++) {
		g_autoptr(profile_t) loaded = NULL;
		g_autoptr(GError) error = NULL;

		assert_null(read_bytes(bytes, at, &error));
		assert_non_null(strstr(error->message, "cut short"));

		/* A few bits of a zstd frame, such as its window size, do not change what it holds.
		 */
		bytes[at] ^= 1 << at % 8;
		loaded = read_bytes(bytes, size, NULL);
		if (loaded)
			assert_same(loaded, profile);
		bytes[at] ^= 1 << at % 8;
	}
}

/* The definition: all that is spent on chains that have @function on them. */
static uint64_t total_by_chains(const struct profile *profile, uint32_t function)
{
	uint64_t total = 0;

	for (uint32_t path = 0; path < profile->nr_paths; path++) {
		uint32_t at = path;

		while (at != PROFILE_NONE && profile->paths[at].function != function)
			at = profile->paths[at].parent;
		if (at != PROFILE_NONE)
			total += profile_costs(profile, path)->self;
	}
	return total;
}

static struct view_cost sum_rows(GPtrArray *rows)
{
	struct view_cost sum = {};

	for (uint32_t i = 0; i < rows->len; i++) {
		sum.self += ((struct view_row *)rows->pdata[i])->cost->self;
		sum.total += ((struct view_row *)rows->pdata[i])->cost->total;
	}
	g_ptr_array_unref(rows);
	return sum;
}

static uint64_t self_as_root(const struct view *view, uint32_t function)
{
	for (const struct view_row *root = view->whole->child; root; root = root->sibling)
		if (root->id == function)
			return root->cost->self;
	return 0;
}

static void views_agree_with_the_definition(G_GNUC_UNUSED void **state)
{
	for (int seed = 0; seed < SEEDS; seed++) {
		g_autoptr(profile_t) profile = random_profile(seed);
		g_autoptr(view_t) view = view_new(profile, NULL);
		g_autoptr(GPtrArray) rows = view_bottom_up(view);

		assert_int_equal(sum_rows(view_functions(view)).self, view->base[0]);
		assert_int_equal(sum_rows(view_tree(view)).total, view->base[0]);
		assert_int_equal(sum_rows(view_processes(view)).total, view->base[0]);
		assert_int_equal(sum_rows(view_modules(view)).self, view->base[0]);
		for (uint32_t i = 0; i < rows->len; i++) {
			struct view_row *row = rows->pdata[i];
			uint64_t called = row->cost->self - self_as_root(view, row->id);
			bool focus[FUNCTIONS] = {};
			g_autoptr(view_t) focused = NULL;

			focus[row->id] = true;
			focused = view_new(profile, &(struct view_filter){ .focus = focus });
			assert_int_equal(row->cost->total, total_by_chains(profile, row->id));
			assert_int_equal(focused->whole->cost->total, row->cost->total);
			assert_int_equal(sum_rows(view_function_threads(view, row->id)).total,
					 row->cost->total);
			assert_int_equal(sum_rows(view_callers(view, row->id)).self, called);
			assert_int_equal(sum_rows(view_children(view, row)).self, called);
			assert_int_equal(view_histogram(view, row->id, 0)->weight, row->calls);
		}
	}
}

static void subtracting_undoes_adding(G_GNUC_UNUSED void **state)
{
	for (int seed = 0; seed < SEEDS; seed++) {
		g_autoptr(profile_t) before = random_profile(seed);
		g_autoptr(profile_t) since = random_profile(seed + SEEDS);
		g_autoptr(profile_t) later = profile_copy(since);

		profile_add(later, before);
		profile_subtract(later, before);
		for (uint32_t i = 0; i < later->nr_paths; i++) {
			bool own = i < since->nr_paths;

			assert_int_equal(later->paths[i].calls, own ? since->paths[i].calls : 0);
			assert_int_equal(profile_costs(later, i)[1].self,
					 own ? profile_costs(since, i)[1].self : 0);
		}
		for (uint32_t i = 0; i < later->nr_distributions; i++)
			assert_int_equal(later->distributions[i].histogram.weight,
					 i < since->nr_distributions
						 ? since->distributions[i].histogram.weight
						 : 0);
	}
}

static void pooling_changes_no_function(G_GNUC_UNUSED void **state)
{
	for (int seed = 0; seed < SEEDS; seed++) {
		g_autoptr(profile_t) before = random_profile(seed);
		g_autoptr(profile_t) since = random_profile(seed + SEEDS);
		g_autoptr(profile_t) later = profile_copy(since);
		g_autoptr(view_t) apart = view_new(since, NULL);
		g_autoptr(profile_t) pool = NULL;
		g_autoptr(view_t) pooled = NULL;

		profile_add(later, before);
		pool = profile_pool(later);
		assert_int_equal(pool->nr_threads, pool->nr_processes);
		profile_subtract(pool, before);
		pooled = view_new(pool, NULL);
		for (uint32_t i = 0; i < since->nr_functions; i++) {
			assert_int_equal(pooled->functions[i]->calls, apart->functions[i]->calls);
			assert_int_equal(pooled->functions[i]->cost->total,
					 apart->functions[i]->cost->total);
			assert_int_equal(view_histogram(pooled, i, 0)->weight,
					 view_histogram(apart, i, 0)->weight);
		}
	}
}

static void a_thread_that_ended_is_not_counted_again(G_GNUC_UNUSED void **state)
{
	struct profile *snapshots[2];

	for (int i = 0; i < 2; i++) {
		struct profile *profile = profile_new();
		uint32_t thread =
			profile_thread(profile, profile_process(profile, 1, "a"), i ? 0 : 7, "");
		uint32_t path = profile_path(profile, thread, PROFILE_NONE,
					     profile_synthetic(profile, "f"));

		profile->paths[path].calls = i ? 15 : 10;
		snapshots[i] = profile;
	}
	profile_subtract(snapshots[1], snapshots[0]);
	assert_int_equal(snapshots[1]->paths[0].calls, 5);
	profile_free(snapshots[0]);
	profile_free(snapshots[1]);
}

/* Consumes both. */
static struct profile *merged(struct profile *a, struct profile *b)
{
	struct merger *merger = merger_new(0);
	struct profile *result;

	assert_true(merger_add(merger, a, "a", NULL));
	assert_true(merger_add(merger, b, "b", NULL));
	result = merger_result(merger);
	merger_free(merger);
	profile_free(a);
	profile_free(b);
	return result;
}

static void merging_is_the_same_in_any_order(G_GNUC_UNUSED void **state)
{
	for (int seed = 0; seed < SEEDS; seed++) {
		g_autoptr(profile_t) one =
			merged(merged(random_profile(seed), random_profile(seed + 1)),
			       random_profile(seed + 2));
		g_autoptr(profile_t) other =
			merged(random_profile(seed + 1),
			       merged(random_profile(seed + 2), random_profile(seed)));

		assert_int_equal(one->nr_ranks, 3);
		assert_same(one, other);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(loading_gives_what_was_saved),
		cmocka_unit_test(every_cut_and_flip_is_noticed),
		cmocka_unit_test(views_agree_with_the_definition),
		cmocka_unit_test(subtracting_undoes_adding),
		cmocka_unit_test(pooling_changes_no_function),
		cmocka_unit_test(a_thread_that_ended_is_not_counted_again),
		cmocka_unit_test(merging_is_the_same_in_any_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
