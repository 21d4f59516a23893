/* SPDX-License-Identifier: MIT */
/*
 * A profile as rows, for every report and for top. A view reads its profile, which must outlive it
 * and stay unchanged. The view owns its rows; each list of them is the caller's to sort and unref.
 */
#ifndef TOOLS_VIEW_VIEW_H
#define TOOLS_VIEW_VIEW_H

#include "tools/profile/profile.h"

/* All zeros shows everything. */
struct view_filter {
	const bool *threads; /* indexed by thread: those to show; NULL for all */
	const bool *modules; /* by module: list only their functions, and focus on those */
	const bool *focus;   /* by function: only paths through one of these */
	bool undisturbed;    /* leave disturbed calls out of the per-call ticks */
};

enum view_kind {
	ROW_WHOLE,
	ROW_FUNCTION,
	ROW_PATH,      /* in the tree */
	ROW_BOTTOM_UP, /* the part of its root's figures that came through this chain of callers */
	ROW_EDGE,      /* the callee's figures, for calls along one edge */
	ROW_THREAD,
	ROW_PROCESS,
	ROW_MODULE,
};

struct view_cost {
	uint64_t self, total;
	float self_variance, total_variance;
};

struct view_row {
	uint32_t id;	   /* the thread, process or module for those kinds; else the function */
	uint32_t depth;	   /* 0 for a root */
	uint32_t number;   /* ROW_PATH: its place in view->paths; else the function measured */
	uint8_t kind;	   /* enum view_kind */
	bool folded : 1;   /* recursion: calls only, the time is further up */
	bool repeated : 1; /* a path: its function is further up too. A function: recursive */
	uint16_t lacks;	   /* 1 << event: some thread here could not count it */
	uint16_t self_missed, total_missed; /* 1 << event: a part never ran in that event's turn */
	struct view_row *parent;
	struct view_row *child, *sibling; /* for ROW_BOTTOM_UP, use view_children() */
	uint64_t calls, timed_calls, samples;
	uint64_t self_off_cpu_ns, off_cpu_ns;
	struct view_cost cost[]; /* by event */
};

struct view {
	const struct profile *profile;
	struct view_row *whole;	     /* everything shown; its children are the tree's roots */
	struct view_row **functions; /* by function; NULL for those that were not seen */
	struct view_row **paths;     /* the tree over all threads shown, parents first */
	uint32_t nr_paths;
	uint64_t base[PROFILE_MAX_EVENTS]; /* 100%: all of the threads shown, whatever the focus */
	bool undisturbed;
	struct view_cache *cache;
};

/* @filter may be NULL, and is not kept. */
struct view *view_new(const struct profile *profile, const struct view_filter *filter);
void view_free(struct view *view);

typedef struct view view_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(view_t, view_free)

/* Lists of struct view_row *, in no particular order. */
GPtrArray *view_functions(struct view *view);
GPtrArray *view_threads(struct view *view);
GPtrArray *view_processes(struct view *view);
GPtrArray *view_modules(struct view *view);

/* The roots of the call tree, and of the tree from each function up to its callers. */
GPtrArray *view_tree(struct view *view);
GPtrArray *view_bottom_up(struct view *view);

/* The rows under @row in either tree. Those of the bottom-up tree are made when first asked for. */
GPtrArray *view_children(struct view *view, struct view_row *row);
bool view_has_children(struct view *view, struct view_row *row);

/* ROW_EDGE rows, whose id is the function at the other end. */
GPtrArray *view_callers(struct view *view, uint32_t function);
GPtrArray *view_callees(struct view *view, uint32_t function);

/*
 * Every edge, with the callee as id and the caller's row as parent. A total counts each edge once
 * on a chain; with @outermost, each callee once, so that the edges into a function add up to its
 * total.
 */
GPtrArray *view_edges(struct view *view, bool outermost);

/* The row after @row in a depth-first walk of the tree, which starts at view->whole; or NULL. */
static inline struct view_row *view_next(const struct view_row *row)
{
	if (row->child)
		return row->child;
	while (row && !row->sibling)
		row = row->parent;
	return row ? row->sibling : NULL;
}

/* ROW_THREAD rows with the figures, per-call ones too, of one function. */
GPtrArray *view_function_threads(struct view *view, uint32_t function);

/* The struct profile_slow_call * of @function in the threads shown, slowest first. */
GPtrArray *view_slow_calls(struct view *view, uint32_t function);

/* One series of @function over the threads shown. Never NULL, but it may be empty. */
const struct histogram *view_histogram(struct view *view, uint32_t function, uint32_t series);

/* The same for a function's row or one of view_function_threads(); empty for other rows. */
const struct histogram *view_row_histogram(struct view *view, const struct view_row *row,
					   uint32_t series);

/* The calls of a function from its p99 up, and the share of them that each cause disturbed. */
struct view_tail {
	double from_ticks;
	double share[PROFILE_CAUSES]; /* NAN for a cause that the source cannot see */
	double disturbed;	      /* their sum */
};

/* False if @function has no timed calls, or no cause can be seen. */
bool view_tail(struct view *view, uint32_t function, struct view_tail *tail);

/* The function of @row, or NULL for a thread, a process, a module or the whole. */
const struct profile_function *view_function(const struct view *view, const struct view_row *row);

/* The name of @row, not yet made harmless: see name.h. It lives as long as the view. */
const char *view_name(struct view *view, const struct view_row *row);
const char *view_source(struct view *view, const struct view_row *row); /* "parse.c:12", or "" */

/* How a function or the whole is spread over the ranks of a merged profile; or NULL. */
const struct profile_spread *view_spread(const struct view *view, const struct view_row *row);

/* Whether enough time was spent off the CPU to show it unasked. */
bool view_waits(const struct view *view);

bool view_calls_known(const struct view *view, const struct view_row *row);
bool view_self_known(const struct view *view, const struct view_row *row, uint32_t event);
bool view_total_known(const struct view *view, const struct view_row *row, uint32_t event);
bool view_estimated(const struct view *view, const struct view_row *row);
bool view_partial(const struct view *view, const struct view_row *row);

#endif
