// SPDX-License-Identifier: MIT
/*
 * A thread charges time at its probes. One that spins or sleeps inside a call, or is killed there,
 * has time that it has not charged, and the kernel's account of the thread tells how much.
 */
#include "tools/live/internal.h"
#include "tools/util/proc.h"

/* The two clocks drift apart, so less than this is not believed while the thread may yet report. */
#define LEAST_NS 5e6

static bool is_open(const struct segment_tree *shared)
{
	return shared->anchor && !(shared->flags & (TREE_ENDED | TREE_NESTED));
}

/* The thread's CPU clock at the tree's latest probe. */
static double charged_ns(const struct live *live, const struct segment_tree *shared)
{
	return shared->cpu_ns + live_ns(live, shared->ticks - shared->cpu_ticks);
}

/* From the ids that threads have for themselves to ours, if the two differ. */
static GHashTable *map_thread_ids(const struct live *live)
{
	g_autofree char *own = proc_status(live->pid, "NSpid");
	g_autoptr(GArray) threads = NULL;
	GHashTable *ids;

	if (!own || !strchr(own, '\t'))
		return NULL;
	ids = g_hash_table_new(NULL, NULL);
	threads = proc_threads(live->pid);
	for (unsigned int i = 0; threads && i < threads->len; i++) {
		pid_t tid = g_array_index(threads, pid_t, i);
		g_autofree char *list = proc_status(tid, "NSpid");
		const char *inner = list ? strrchr(list, '\t') : NULL;

		if (inner)
			g_hash_table_insert(ids, GINT_TO_POINTER(g_ascii_strtoll(inner, NULL, 10)),
					    GINT_TO_POINTER(tid));
	}
	return ids;
}

static char *read_of_thread(const struct live *live, pid_t tid, const char *file)
{
	g_autofree char *name = g_strdup_printf("task/%d/%s", tid, file);

	return proc_read(live->pid, name, NULL);
}

static void poll_thread(const struct live *live, struct live_tree *tree, pid_t tid, uint64_t now)
{
	const struct segment_tree *shared = live_shared_tree(live, tree);
	uint64_t timer = READ_ONCE(shared->timer);
	g_autofree char *times = read_of_thread(live, tid, "schedstat");
	double ns;

	if (!times)
		return;
	ns = g_ascii_strtoull(times, NULL, 10) - charged_ns(live, shared);
	/* A thread that names itself and then waits has had no occasion to say so. */
	if (tree->pending.timer != timer || !tree->name) {
		g_free(tree->name);
		tree->name = read_of_thread(live, tid, "comm");
	}
	tree->pending = (struct live_pending){
		.timer = timer,
		.wall = now - timer,
		.ticks = MIN(live_count(ns / live_ns(live, 1)), now - timer),
		.fresh = true,
	};
}

static void poll_threads(struct live *live, double least_ns)
{
	g_autoptr(GHashTable) ids = NULL;
	bool mapped = false;

	live->polled_us = g_get_monotonic_time();
	live->last_timer = live_timer(&live->settings);
	live_trees_update(live);
	for (unsigned int i = 0; i < live->trees->len; i++) {
		struct live_tree *tree = live->trees->pdata[i];
		const struct segment_tree *shared = live_shared_tree(live, tree);
		void *tid = GINT_TO_POINTER(shared->tid);

		tree->pending.fresh = false;
		if (!is_open(shared) ||
		    live_ns(live, (int64_t)(live->last_timer - shared->timer)) < least_ns)
			continue;
		if (!mapped)
			ids = map_thread_ids(live);
		mapped = true;
		poll_thread(live, tree, GPOINTER_TO_INT(ids ? g_hash_table_lookup(ids, tid) : tid),
			    live->last_timer);
	}
	/* With thousands of threads, take no more than a fiftieth of a CPU. */
	live->polled_us += (g_get_monotonic_time() - live->polled_us) * 50;
}

void live_poll_threads(struct live *live)
{
	poll_threads(live, LEAST_NS);
}

struct live_pending live_pending(const struct live *live, const struct live_tree *tree)
{
	const struct segment_tree *shared = live_shared_tree(live, tree);
	struct live_pending pending = tree->pending;

	if (pending.timer != READ_ONCE(shared->timer) || shared->flags & TREE_ENDED)
		return (struct live_pending){};
	if (!live->ended && live_ns(live, pending.ticks) < LEAST_NS)
		pending.ticks = 0;
	return pending;
}

/* How likely the thread was running after it was last heard of, from 0 to 1. */
static double busyness(const struct live *live, const struct live_tree *tree)
{
	struct live_pending pending = live_pending(live, tree);

	if (!is_open(live_shared_tree(live, tree)) || pending.fresh)
		return 0;
	return pending.wall ? (double)pending.ticks / pending.wall : 1;
}

void live_ended(struct live *live, uint64_t cpu_ns)
{
	double left_ns = cpu_ns, shares = 0;

	if (live->ended)
		return;
	live->ended = true;
	poll_threads(live, 0);

	/* Only the main thread outlasts the process. What is left of its CPU time is the others'.
	 */
	for (unsigned int i = 0; i < live->trees->len; i++) {
		const struct live_tree *tree = live->trees->pdata[i];
		const struct segment_tree *shared = live_shared_tree(live, tree);

		if (shared->folded)
			return;
		if (!(shared->flags & TREE_NESTED))
			left_ns -= charged_ns(live, shared) +
				   live_ns(live, live_pending(live, tree).ticks);
		shares += busyness(live, tree);
	}
	for (unsigned int i = 0; shares && i < live->trees->len; i++) {
		struct live_tree *tree = live->trees->pdata[i];
		struct live_pending pending = live_pending(live, tree);
		uint64_t timer = live_shared_tree(live, tree)->timer;
		uint64_t share =
			live_count(left_ns * busyness(live, tree) / shares / live_ns(live, 1));

		if (pending.fresh || !is_open(live_shared_tree(live, tree)))
			continue;
		tree->pending.timer = timer;
		tree->pending.wall = live->last_timer - timer;
		tree->pending.ticks = pending.ticks + MIN(share, tree->pending.wall - pending.wall);
	}
}
