// SPDX-License-Identifier: MIT
/* The call tree over the chosen threads, and the functions' sums. */
#include "tools/util/heap.h"
#include "tools/util/index.h"
#include "tools/view/internal.h"

#define BLOCK_SIZE (256 << 10)

static char *new_block(struct view_cache *cache, size_t size)
{
	char *block = heap_use_huge_pages(g_malloc0(size), size);

	g_ptr_array_add(cache->blocks, block);
	return block;
}

void *view_alloc(struct view *view, size_t size)
{
	struct view_cache *cache = view->cache;
	char *memory;

	size = (MAX(size, 1) + 7) & ~(size_t)7;
	if (size > BLOCK_SIZE / 4)
		return new_block(cache, size);
	if (size > (size_t)(cache->free_end - cache->free_at)) {
		/* In proportion to the profile, so that a large one gets huge pages. */
		size_t block_size = MAX(BLOCK_SIZE, 32 * (size_t)view->profile->nr_paths);

		cache->free_at = new_block(cache, block_size);
		cache->free_end = cache->free_at + block_size;
	}
	memory = cache->free_at;
	cache->free_at += size;
	return memory;
}

struct view_row *view_new_row(struct view *view, enum view_kind kind, uint32_t id)
{
	struct view_row *row =
		view_alloc(view, sizeof(*row) + view->profile->nr_events * sizeof(row->cost[0]));

	row->kind = kind;
	row->id = id;
	row->number = kind == ROW_FUNCTION ? id : PROFILE_NONE;
	return row;
}

void chains_init(struct view *view, struct chains *chains, uint32_t nr_entries)
{
	size_t size = view->profile->nr_functions * sizeof(*chains->first);

	chains->first = memset(view_alloc(view, size), 0xff, size);
	chains->next = view_alloc(view, nr_entries * sizeof(*chains->next));
}

static bool in_focus(const struct profile *profile, const struct view_filter *filter,
		     uint32_t function)
{
	if (filter->focus)
		return filter->focus[function];
	return !filter->modules || filter->modules[profile->functions[function].module];
}

static void assign_roles(struct view *view, const struct view_filter *filter)
{
	const struct profile *profile = view->profile;
	uint8_t *roles = view_alloc(view, profile->nr_paths);

	view->cache->roles = roles;
	for (uint32_t i = 0; i < profile->nr_paths; i++) {
		const struct profile_path *path = &profile->paths[i];
		uint32_t up = path->parent;

		if (!view->cache->threads[path->thread])
			continue;
		for (uint32_t event = 0; event < profile->nr_events; event++)
			view->base[event] += profile_costs(profile, i)[event].self;
		if (!in_focus(profile, filter, path->function) &&
		    (up == PROFILE_NONE || roles[up] != ROLE_COUNTS))
			continue;
		roles[i] = ROLE_COUNTS;
		for (; up != PROFILE_NONE && roles[up] == ROLE_HIDDEN;
		     up = profile->paths[up].parent)
			roles[up] = ROLE_LEADS;
	}
}

static inline bool same_place(const void *rows, uint32_t position, const void *key)
{
	const struct view_row *a = ((struct view_row *const *)rows)[position], *b = key;

	return a->parent == b->parent && a->id == b->id && a->folded == b->folded;
}

/* @index is NULL when there is only one thread, whose paths all differ already. */
static struct view_row *place_path(struct view *view, struct index *index, struct view_row *parent,
				   const struct profile_path *path)
{
	struct view_row key = { .parent = parent, .id = path->function, .folded = path->folded };
	struct view_row *row;

	if (index) {
		uint32_t hash = index_hash(parent->number, path->function);
		uint32_t found = index_find(index, hash, same_place, view->paths, &key);

		if (found != INDEX_NONE)
			return view->paths[found];
		index_append(index, hash);
	}
	row = view_new_row(view, ROW_PATH, path->function);
	row->folded = path->folded;
	row->depth = parent == view->whole ? 0 : parent->depth + 1;
	row->parent = parent;
	row->number = view->nr_paths;
	view->paths[view->nr_paths++] = row;
	return row;
}

static void build_tree(struct view *view)
{
	const struct profile *profile = view->profile;
	uint32_t *places = view_alloc(view, profile->nr_paths * sizeof(*places));
	struct index index = {};
	uint32_t nr_threads = 0;

	for (uint32_t i = 0; i < profile->nr_threads; i++)
		nr_threads += view->cache->threads[i];
	view->cache->places = places;
	view->paths = view_alloc(view, profile->nr_paths * sizeof(*view->paths));

	for (uint32_t i = 0; i < profile->nr_paths; i++) {
		const struct profile_path *path = &profile->paths[i];
		struct view_row *row;

		if (view->cache->roles[i] == ROLE_HIDDEN)
			continue;
		row = path->parent == PROFILE_NONE ? view->whole
						   : view->paths[places[path->parent]];
		row = place_path(view, nr_threads > 1 ? &index : NULL, row, path);
		places[i] = row->number;
		row_add_path(view, row, i, true);
	}
	index_clear(&index);

	for (uint32_t i = view->nr_paths; i--;) {
		struct view_row *row = view->paths[i];

		row->sibling = row->parent->child;
		row->parent->child = row;
		row_add_total(view, row->parent, row);
		row_add_self(view, view->whole, row);
	}
}

void view_sum_paths(struct view *view, const uint32_t *keys, struct view_row **rows,
		    uint32_t nr_rows, bool mark)
{
	/* For each key, the last path that added a total: the key is open while that is above us.
	 */
	g_autofree struct view_row **outermost = g_new0(struct view_row *, nr_rows + 1);
	g_autofree struct view_row **chain = g_new(struct view_row *, view->nr_paths + 1);

	for (struct view_row *row = view->whole->child; row; row = view_next(row)) {
		uint32_t key = keys[row->number];
		const struct view_row *outer;
		bool repeated;

		chain[row->depth] = row;
		if (key == PROFILE_NONE)
			continue;
		outer = outermost[key];
		repeated = outer && outer->depth < row->depth && chain[outer->depth] == outer;
		row_add_self(view, rows[key], row);
		if (mark && repeated) {
			row->repeated = true;
			rows[key]->repeated = true;
		}
		if (!repeated) {
			outermost[key] = row;
			row_add_total(view, rows[key], row);
		}
	}
}

static void sum_functions(struct view *view)
{
	uint32_t nr_functions = view->profile->nr_functions;
	g_autofree uint32_t *keys = g_new(uint32_t, view->nr_paths + 1);

	view->functions = view_alloc(view, nr_functions * sizeof(*view->functions));
	for (uint32_t i = 0; i < view->nr_paths; i++) {
		keys[i] = view->paths[i]->id;
		if (!view->functions[keys[i]])
			view->functions[keys[i]] = view_new_row(view, ROW_FUNCTION, keys[i]);
	}
	view_sum_paths(view, keys, view->functions, nr_functions, true);
}

struct view *view_new(const struct profile *profile, const struct view_filter *filter)
{
	static const struct view_filter everything;
	struct view_cache *cache = g_new0(struct view_cache, 1);
	struct view *view = g_new0(struct view, 1);

	filter = filter ?: &everything;
	view->profile = profile;
	view->undisturbed = filter->undisturbed;
	view->cache = cache;
	cache->nr_functions = profile->nr_functions;
	cache->filtered = filter->threads || filter->focus;
	cache->blocks = g_ptr_array_new_with_free_func(g_free);
	cache->threads = view_alloc(view, profile->nr_threads);
	for (uint32_t i = 0; i < profile->nr_threads; i++)
		cache->threads[i] = !filter->threads || filter->threads[i];
	if (filter->modules)
		cache->modules = memcpy(view_alloc(view, profile->nr_modules), filter->modules,
					profile->nr_modules);
	view->whole = view_new_row(view, ROW_WHOLE, PROFILE_NONE);

	assign_roles(view, filter);
	build_tree(view);
	sum_functions(view);
	return view;
}

static void free_lists(GPtrArray **lists, uint32_t count)
{
	for (uint32_t i = 0; lists && i < count; i++)
		g_clear_pointer(&lists[i], g_ptr_array_unref);
}

void view_free(struct view *view)
{
	struct view_cache *cache;

	if (!view)
		return;
	cache = view->cache;
	free_lists(cache->callers, cache->nr_functions);
	free_lists(cache->callees, cache->nr_functions);
	g_clear_pointer(&cache->thread_rows, g_ptr_array_unref);
	g_clear_pointer(&cache->process_rows, g_ptr_array_unref);
	g_clear_pointer(&cache->module_rows, g_ptr_array_unref);
	g_clear_pointer(&cache->bottom_up_rows, g_ptr_array_unref);
	g_clear_pointer(&cache->columns, g_ptr_array_unref);
	g_clear_pointer(&cache->function_threads, g_hash_table_unref);
	g_clear_pointer(&cache->climbs, g_hash_table_unref);
	g_clear_pointer(&cache->histograms, g_hash_table_unref);
	g_clear_pointer(&cache->names, g_hash_table_unref);
	g_ptr_array_unref(cache->blocks);
	g_free(cache);
	g_free(view);
}

GPtrArray *view_functions(struct view *view)
{
	const bool *modules = view->cache->modules;
	GPtrArray *rows = g_ptr_array_new();

	for (uint32_t i = 0; i < view->profile->nr_functions; i++)
		if (view->functions[i] && (!modules || modules[view->profile->functions[i].module]))
			g_ptr_array_add(rows, view->functions[i]);
	return rows;
}

GPtrArray *view_tree(struct view *view)
{
	return view_children(view, view->whole);
}
