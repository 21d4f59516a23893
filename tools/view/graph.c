// SPDX-License-Identifier: MIT
/* Edges, and the tree from each function up to its callers. */
#include "tools/util/index.h"
#include "tools/view/internal.h"

static inline bool same_edge(const void *edges, uint32_t position, const void *key)
{
	const struct view_row *edge = ((struct view_row *const *)edges)[position], *path = key;

	return edge->id == path->id && edge->parent->id == path->parent->id;
}

static bool is_synthetic(const struct view *view, const struct view_row *row)
{
	return view->profile->functions[row->id].flags & FUNCTION_SYNTHETIC;
}

GPtrArray *view_edges(struct view *view, bool outermost)
{
	g_autofree uint32_t *keys = g_new(uint32_t, view->nr_paths + 1);
	GPtrArray *edges = g_ptr_array_new();
	struct index index = {};

	for (uint32_t i = 0; i < view->nr_paths; i++) {
		const struct view_row *path = view->paths[i];
		struct view_row *edge;
		uint32_t hash;

		keys[i] = PROFILE_NONE;
		if (!path->depth ||
		    (!outermost && (is_synthetic(view, path) || is_synthetic(view, path->parent))))
			continue;
		hash = index_hash(path->parent->id, path->id);
		keys[i] = index_find(&index, hash, same_edge, edges->pdata, path);
		if (keys[i] == INDEX_NONE) {
			keys[i] = edges->len;
			index_append(&index, hash);
			edge = view_new_row(view, ROW_EDGE, path->id);
			edge->number = path->id;
			edge->parent = view->functions[path->parent->id];
			edge->folded = true;
			g_ptr_array_add(edges, edge);
		}
		edge = edges->pdata[keys[i]];
		edge->folded &= path->folded;
		if (outermost)
			row_add_self(view, edge, path);
		if (outermost && !path->repeated)
			row_add_total(view, edge, path);
	}
	index_clear(&index);
	if (!outermost)
		view_sum_paths(view, keys, (struct view_row **)edges->pdata, edges->len, false);
	return edges;
}

static void add_to_list(GPtrArray **list, struct view_row *row)
{
	if (!*list)
		*list = g_ptr_array_new();
	g_ptr_array_add(*list, row);
}

static void group_edges(struct view *view)
{
	struct view_cache *cache = view->cache;
	g_autoptr(GPtrArray) edges = NULL;

	if (cache->callers)
		return;
	edges = view_edges(view, false);
	cache->callers = view_alloc(view, cache->nr_functions * sizeof(*cache->callers));
	cache->callees = view_alloc(view, cache->nr_functions * sizeof(*cache->callees));
	for (uint32_t i = 0; i < edges->len; i++) {
		struct view_row *edge = edges->pdata[i];
		struct view_row *reverse = view_new_row(view, ROW_EDGE, edge->parent->id);

		reverse->number = edge->id;
		reverse->folded = edge->folded;
		row_add_self(view, reverse, edge);
		row_add_total(view, reverse, edge);
		add_to_list(&cache->callees[reverse->id], edge);
		add_to_list(&cache->callers[edge->id], reverse);
	}
}

GPtrArray *view_callers(struct view *view, uint32_t function)
{
	group_edges(view);
	return view->cache->callers[function] ? list_copy(view->cache->callers[function])
					      : g_ptr_array_new();
}

GPtrArray *view_callees(struct view *view, uint32_t function)
{
	group_edges(view);
	return view->cache->callees[function] ? list_copy(view->cache->callees[function])
					      : g_ptr_array_new();
}

/* A path whose figures a bottom-up row holds, and how far up its chain that row has come. */
struct climb {
	const struct view_row *origin, *reached;
};

GPtrArray *view_bottom_up(struct view *view)
{
	struct view_cache *cache = view->cache;

	if (cache->bottom_up_rows)
		return list_copy(cache->bottom_up_rows);

	cache->climbs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	chains_init(view, &cache->paths, view->nr_paths);
	for (uint32_t i = 0; i < view->nr_paths; i++)
		chains_add(&cache->paths, view->paths[i]->id, i);

	cache->bottom_up_rows = view_functions(view);
	for (uint32_t i = 0; i < cache->bottom_up_rows->len; i++) {
		const struct view_row *function = cache->bottom_up_rows->pdata[i];
		struct view_row *row = view_new_row(view, ROW_BOTTOM_UP, function->id);

		row->number = function->id;
		row_add_self(view, row, function);
		row_add_total(view, row, function);
		cache->bottom_up_rows->pdata[i] = row;
	}
	return list_copy(cache->bottom_up_rows);
}

/* Carries @climb on to the row of its next caller, among the children of @row in @callers. */
static void climb_on(struct view *view, struct view_row *row, GHashTable *callers,
		     struct climb climb)
{
	struct view_row *caller;

	if (!climb.reached->depth)
		return;
	climb.reached = climb.reached->parent;
	caller = g_hash_table_lookup(callers, GUINT_TO_POINTER(climb.reached->id));
	if (!caller) {
		caller = view_new_row(view, ROW_BOTTOM_UP, climb.reached->id);
		caller->number = row->number;
		caller->depth = row->depth + 1;
		caller->folded = true;
		caller->parent = row;
		caller->sibling = row->child;
		row->child = caller;
		g_hash_table_insert(callers, GUINT_TO_POINTER(caller->id), caller);
		g_hash_table_insert(view->cache->climbs, caller,
				    g_array_new(false, false, sizeof(climb)));
	}
	caller->folded &= climb.origin->folded;
	row_add_self(view, caller, climb.origin);
	if (!climb.origin->repeated)
		row_add_total(view, caller, climb.origin);
	if (climb.reached->depth)
		g_array_append_val(g_hash_table_lookup(view->cache->climbs, caller), climb);
}

static void expand(struct view *view, struct view_row *row)
{
	const struct chains *paths = &view->cache->paths;
	GArray *climbs = g_hash_table_lookup(view->cache->climbs, row);
	g_autoptr(GHashTable) callers = g_hash_table_new(NULL, NULL);

	if (!row->depth)
		for (uint32_t i = paths->first[row->id]; i != PROFILE_NONE; i = paths->next[i])
			climb_on(view, row, callers,
				 (struct climb){ view->paths[i], view->paths[i] });
	for (uint32_t i = 0; climbs && i < climbs->len; i++)
		climb_on(view, row, callers, g_array_index(climbs, struct climb, i));
	g_hash_table_remove(view->cache->climbs, row);
}

bool view_has_children(struct view *view, struct view_row *row)
{
	const struct chains *paths = &view->cache->paths;
	GArray *climbs;

	if (row->child || row->kind != ROW_BOTTOM_UP)
		return row->child;
	if (row->depth) {
		climbs = g_hash_table_lookup(view->cache->climbs, row);
		return climbs && climbs->len;
	}
	for (uint32_t i = paths->first[row->id]; i != PROFILE_NONE; i = paths->next[i])
		if (view->paths[i]->depth)
			return true;
	return false;
}

GPtrArray *view_children(struct view *view, struct view_row *row)
{
	GPtrArray *children = g_ptr_array_new();

	if (row->kind == ROW_BOTTOM_UP && !row->child)
		expand(view, row);
	for (struct view_row *child = row->child; child; child = child->sibling)
		g_ptr_array_add(children, child);
	return children;
}
