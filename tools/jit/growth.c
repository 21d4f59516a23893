// SPDX-License-Identifier: MIT
#include "tools/jit/growth.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/util/task.h"

/* The watcher rests this long after each look, so a burst of writes wakes it once. */
#define REST_US 500

#define MARKS_MAX 65536

struct growth {
	int fd, watch;
	uint64_t size;
	GQueue marks;
};

static GMutex mutex;	    /* for every struct growth, and for: */
static GHashTable *watched; /* by watch descriptor */
static int notifier = -1;

static void look(struct growth *growth)
{
	struct growth_mark mark;
	struct stat status;
	int64_t age_us;

	if (fstat(growth->fd, &status) || (uint64_t)status.st_size == growth->size)
		return;
	/*
	 * Too early is better than too late: old code is dead for a while, and new code runs at
	 * once.
	 */
	age_us = g_get_real_time() - status.st_mtim.tv_sec * G_USEC_PER_SEC -
		 status.st_mtim.tv_nsec / 1000;
	mark.time_ns = MAX(g_get_monotonic_time() - MAX(age_us, 0) - 2 * REST_US, 0) * 1000;
	mark.size = growth->size = status.st_size;
	if (growth->marks.length == MARKS_MAX)
		g_free(g_queue_pop_head(&growth->marks));
	g_queue_push_tail(&growth->marks, g_memdup2(&mark, sizeof(mark)));
}

static void *watch_all(void *unused)
{
	struct inotify_event events[256]; /* those of files carry no name */
	ssize_t size;

	while ((size = read(notifier, events, sizeof(events))) > 0) {
		g_mutex_lock(&mutex);
		for (size_t i = 0; i < size / sizeof(*events); i++) {
			struct growth *growth =
				g_hash_table_lookup(watched, GINT_TO_POINTER(events[i].wd));

			if (growth)
				look(growth);
		}
		g_mutex_unlock(&mutex);
		g_usleep(REST_US);
	}
	return unused;
}

/* Without inotify or a thread, the marks are only as close as the calls of growth_look(). */
struct growth *growth_watch(int fd)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
	struct growth *growth = g_new0(struct growth, 1);
	struct growth_mark *first;

	if (!watched) {
		watched = g_hash_table_new(NULL, NULL);
		notifier = inotify_init1(IN_CLOEXEC);
		task_start_thread("percall-maps", watch_all, NULL, NULL);
	}
	growth->fd = fd;
	growth->watch = inotify_add_watch(notifier, path, IN_MODIFY);
	g_hash_table_insert(watched, GINT_TO_POINTER(growth->watch), growth);

	look(growth);
	first = g_queue_peek_head(&growth->marks);
	if (first)
		first->time_ns = 0;
	return growth;
}

void growth_free(struct growth *growth)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);

	/* After an exec, two may be watching the same file. */
	if (g_hash_table_lookup(watched, GINT_TO_POINTER(growth->watch)) == growth) {
		g_hash_table_remove(watched, GINT_TO_POINTER(growth->watch));
		inotify_rm_watch(notifier, growth->watch);
	}
	g_queue_clear_full(&growth->marks, g_free);
	g_free(growth);
}

void growth_look(struct growth *growth)
{
	g_mutex_lock(&mutex);
	look(growth);
	g_mutex_unlock(&mutex);
}

bool growth_next(struct growth *growth, struct growth_mark *mark)
{
	g_autofree struct growth_mark *oldest = NULL;

	g_mutex_lock(&mutex);
	oldest = g_queue_pop_head(&growth->marks);
	g_mutex_unlock(&mutex);
	if (oldest)
		*mark = *oldest;
	return oldest;
}
