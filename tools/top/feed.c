// SPDX-License-Identifier: MIT
#include "tools/top/feed.h"
#include "tools/profile/file.h"
#include "tools/util/heap.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* An eager feed starts with this delay, and lengthens it up to the one asked for. */
#define FIRST_DELAY_US 30000
#define DELAY_GROWTH 4

/*
 * Unless the user chose the delay, it lies between these, and keeps snapshots to this share of a
 * CPU. That leaves room within 1% for drawing and for serving the session.
 */
#define USUAL_DELAY_US 1500000
#define LONGEST_DELAY_US 5000000
#define CPU_SHARE 0.006

/* Past so many paths, threads are pooled unless they are on the screen. */
#define POOL_FROM_PATHS 10000
#define UNPOOL_DELAY_US 500000

enum verb {
	VERB_WISH,
	VERB_COUNT_FROM,
	VERB_SAVE,
	VERB_PROBE,
	VERB_RETIRE,
	VERB_STOP,
};

struct request {
	enum verb verb;
	struct wish wish;
	enum span span;
	char *path;
	uint64_t key;
	struct frame *frame;
};

struct feed {
	GThread *thread;
	GAsyncQueue *requests, *replies;
	int request_fd, reply_fd;
	struct frame *waiting; /* exchanged atomically */

	/* The rest belongs to the thread. */
	struct session *session; /* NULL for a saved profile */
	struct history *history;
	GHashTable
		*probes; /* by function key: whether it is on, for those that the user switched */
	struct wish wish;
	struct profile *latest, *previous, *reset, *mark;
	uint64_t snapshots;
	int64_t chosen_delay_us, delay_us, due_us;
	int64_t cpu_us; /* of the thread, that is accounted for */
	bool eager, published, ended, stale;
};

static void G_GNUC_PRINTF(3, 4) reply(struct feed *feed, bool failed, const char *format, ...)
{
	g_autofree char *text = NULL;
	struct reply *reply;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);

	reply = g_malloc(sizeof(*reply) + strlen(text) + 1);
	reply->failed = failed;
	memcpy(reply->text, text, strlen(text) + 1);
	g_async_queue_push(feed->replies, reply);
	eventfd_write(feed->reply_fd, 1);
}

static int64_t thread_cpu_us(void)
{
	struct timespec cpu;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
	return cpu.tv_sec * G_USEC_PER_SEC + cpu.tv_nsec / 1000;
}

static void schedule(struct feed *feed)
{
	int64_t cost_us = thread_cpu_us() - feed->cpu_us, delay_us = feed->chosen_delay_us;

	if (!delay_us && feed->delay_us < USUAL_DELAY_US)
		delay_us = USUAL_DELAY_US;
	else if (!delay_us)
		delay_us = CLAMP(cost_us / CPU_SHARE, USUAL_DELAY_US, LONGEST_DELAY_US);
	feed->cpu_us += cost_us;
	feed->delay_us = MIN(feed->delay_us * DELAY_GROWTH, delay_us);
	feed->due_us = g_get_monotonic_time() + feed->delay_us;
}

/* What this costs would not shrink with a longer delay, so it does not count towards one. */
static void step(struct feed *feed)
{
	int64_t before_us = thread_cpu_us();

	session_step(feed->session);
	feed->cpu_us += thread_cpu_us() - before_us;
}

static bool should_pool(const struct feed *feed)
{
	const struct profile *last = feed->latest;

	return feed->snapshots && !feed->ended && !feed->wish.by_thread &&
	       (last->pooled ||
		(last->nr_paths > POOL_FROM_PATHS && last->nr_threads > 2 * last->nr_processes));
}

static void take_snapshot(struct feed *feed)
{
	bool pool = should_pool(feed);
	g_autofree uint64_t *keys = NULL;

	g_clear_pointer(&feed->previous, profile_free);
	feed->previous = feed->latest;
	feed->latest = (pool ? session_snapshot_pooled : session_snapshot)(feed->session);
	keys = frame_keys(feed->latest);
	history_add(feed->history, feed->latest, keys);
	feed->snapshots++;
	feed->stale = true;

	schedule(feed);
}

/* Few intervals set a record, so a frame keeps the slowest calls back to the start or the reset. */
static struct profile *to_show(const struct feed *feed, const struct profile *earlier)
{
	struct profile wanted = *feed->latest, *profile;
	uint32_t calls;

	wanted.nr_pcs = wanted.nr_spans = 0;
	profile = (earlier && earlier->pooled && !wanted.pooled ? profile_pool
								: profile_copy)(&wanted);
	calls = profile->nr_slow_calls;
	profile->nr_slow_calls = 0;
	if (earlier)
		profile_subtract(profile, earlier);
	for (uint32_t i = 0; i < calls; i++)
		if (!feed->reset || profile->slow_calls[i].when_ns >= feed->reset->duration_ns)
			profile->slow_calls[profile->nr_slow_calls++] = profile->slow_calls[i];
	return profile;
}

static void publish(struct feed *feed)
{
	const struct profile *earlier = NULL;
	enum span span = SPAN_START;
	struct frame *frame;

	if (feed->session && feed->wish.interval) {
		span = SPAN_INTERVAL;
		earlier = feed->previous;
	} else if (feed->mark) {
		span = SPAN_MARK;
		earlier = feed->mark;
	} else if (feed->reset) {
		span = SPAN_RESET;
		earlier = feed->reset;
	}
	frame = frame_new(feed->session ? to_show(feed, earlier) : feed->latest, &feed->wish,
			  feed->history);
	frame->owns_profile = feed->session;
	frame->span = span;
	frame->number = feed->snapshots;
	frame->elapsed_ns = feed->latest->duration_ns;
	frame->ended = feed->ended;

	/* The first frame goes out as it is, and is made again if keys would find it slow. */
	feed->stale = feed->eager && frame_is_large(frame) && !feed->published;
	if (feed->eager && frame_is_large(frame) && feed->published)
		frame_prepare(frame);
	feed->published = true;

	frame = g_atomic_pointer_exchange(&feed->waiting, frame);
	eventfd_write(feed->reply_fd, 1);
	g_clear_pointer(&frame, frame_unref);
}

/* The figures so far, with each thread's apart. */
static struct profile *keep_figures(const struct feed *feed)
{
	return feed->latest->pooled ? session_snapshot(feed->session) : profile_copy(feed->latest);
}

static void count_from(struct feed *feed, enum span span)
{
	g_clear_pointer(&feed->mark, profile_free);
	if (span == SPAN_RESET) {
		/* The new figures come as quickly as the first did. */
		feed->delay_us = FIRST_DELAY_US;
		if (!feed->wish.paused && !feed->ended)
			take_snapshot(feed);
		g_clear_pointer(&feed->reset, profile_free);
		feed->reset = keep_figures(feed);
	} else if (span == SPAN_MARK) {
		/* Nothing has happened since, so the figures stay until the next snapshot. */
		feed->mark = keep_figures(feed);
		return;
	} else if (span == SPAN_START) {
		g_clear_pointer(&feed->reset, profile_free);
	}
	feed->stale = true;
}

static void save(struct feed *feed, const char *path)
{
	g_autoptr(profile_t) profile = feed->session ? keep_figures(feed) : NULL;
	g_autoptr(GError) error = NULL;

	if (feed->reset)
		profile_subtract(profile, feed->reset);
	if (profile_save(profile ?: feed->latest, path, &error))
		reply(feed, false, "Saved %s", path);
	else
		reply(feed, true, "%s", error->message);
}

/* A function that is partial without the user's doing has lost its probe to the overhead budget. */
static bool has_probe(const struct feed *feed, uint64_t key,
		      const struct profile_function *function)
{
	void *on;

	if (g_hash_table_lookup_extended(feed->probes, GSIZE_TO_POINTER(key), NULL, &on))
		return on;
	return !(function->flags & (FUNCTION_SKIPPED | FUNCTION_CALLS_UNKNOWN | FUNCTION_PARTIAL));
}

static void toggle_probe(struct feed *feed, uint64_t key)
{
	const struct profile *profile = feed->latest;
	g_autofree uint64_t *keys = frame_keys(profile);
	g_autoptr(GError) error = NULL;
	uint32_t function = 0;
	bool on;

	while (function < profile->nr_functions && keys[function] != key)
		function++;
	if (function == profile->nr_functions) {
		reply(feed, true, "That function is gone");
		return;
	}
	on = !has_probe(feed, key, &profile->functions[function]);
	if (!session_set_probe(feed->session, profile, function, on, &error)) {
		reply(feed, true, "%s", error->message);
		return;
	}
	g_hash_table_insert(feed->probes, GSIZE_TO_POINTER(key), GINT_TO_POINTER(on));
	reply(feed, false, "%s %s", on ? "Added a probe to" : "Removed the probe of",
	      profile->functions[function].name);
}

/* An interval of each thread takes two snapshots, so the first is not shown. */
static void unpool(struct feed *feed)
{
	take_snapshot(feed);
	feed->stale = !feed->wish.interval;
	feed->due_us = MIN(feed->due_us, g_get_monotonic_time() + UNPOOL_DELAY_US);
}

static void grant(struct feed *feed, const struct wish *wish)
{
	bool stale = feed->stale || wish->interval != feed->wish.interval ||
		     wish->undisturbed != feed->wish.undisturbed || wish->only != feed->wish.only;

	feed->wish = *wish;
	if (wish->by_thread && !wish->paused && feed->snapshots && feed->latest->pooled)
		unpool(feed);
	feed->stale |= stale;
}

static void serve(struct feed *feed, struct request *request)
{
	switch (request->verb) {
	case VERB_WISH:
		grant(feed, &request->wish);
		break;
	case VERB_COUNT_FROM:
		count_from(feed, request->span);
		break;
	case VERB_SAVE:
		save(feed, request->path);
		g_free(request->path);
		break;
	case VERB_PROBE:
		toggle_probe(feed, request->key);
		break;
	case VERB_RETIRE:
		frame_unref(request->frame);
		break;
	case VERB_STOP:
		break;
	}
}

/* Returns false when asked to stop. */
static bool serve_requests(struct feed *feed)
{
	eventfd_t count;

	eventfd_read(feed->request_fd, &count);
	for (;;) {
		g_autofree struct request *request = g_async_queue_try_pop(feed->requests);

		if (!request || request->verb == VERB_STOP)
			return !request;
		serve(feed, request);
	}
}

static bool wants_snapshot(struct feed *feed)
{
	return !feed->ended && !feed->wish.paused && !g_atomic_pointer_get(&feed->waiting);
}

static void *run(void *data)
{
	struct feed *feed = data;
	bool running = feed->session;

	do {
		struct pollfd fds[] = {
			{ .fd = feed->request_fd, .events = POLLIN },
			{ .fd = running ? session_fd(feed->session) : -1, .events = POLLIN },
		};
		int timeout_ms = -1;

		if (wants_snapshot(feed) && (!running || g_get_monotonic_time() >= feed->due_us)) {
			feed->ended = !running;
			take_snapshot(feed);
		}
		if (feed->stale && feed->snapshots)
			publish(feed);
		if (feed->stale && feed->snapshots)
			timeout_ms = 0;
		else if (wants_snapshot(feed))
			timeout_ms = MAX(feed->due_us - g_get_monotonic_time() + 999, 0) / 1000;

		poll(fds, G_N_ELEMENTS(fds), timeout_ms);
		if (fds[1].revents)
			step(feed);
		if (running && session_ended(feed->session)) {
			session_end(feed->session);
			running = false;
		}
	} while (serve_requests(feed));
	return NULL;
}

static struct feed *start(struct feed *feed, const struct wish *wish)
{
	feed->wish = *wish;
	feed->requests = g_async_queue_new();
	feed->replies = g_async_queue_new_full(g_free);
	feed->request_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	feed->reply_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	feed->thread = g_thread_new("percall-feed", run, feed);
	return feed;
}

struct feed *feed_live(struct session *session, double delay_s, bool eager, const struct wish *wish)
{
	struct feed *feed = g_new0(struct feed, 1);

	feed->session = session;
	feed->eager = eager;
	feed->history = history_new();
	feed->probes = g_hash_table_new(NULL, NULL);
	feed->chosen_delay_us = delay_s * G_USEC_PER_SEC;
	feed->delay_us = feed->chosen_delay_us ?: USUAL_DELAY_US;
	if (eager)
		feed->delay_us = MIN(FIRST_DELAY_US, feed->delay_us);
	feed->due_us = g_get_monotonic_time() + feed->delay_us;
	heap_keep_pages();
	return start(feed, wish);
}

struct feed *feed_saved(struct profile *profile, bool eager, const struct wish *wish)
{
	struct feed *feed = g_new0(struct feed, 1);

	feed->latest = profile;
	feed->eager = eager;
	feed->snapshots = 1;
	feed->ended = true;
	feed->stale = true;
	return start(feed, wish);
}

static void ask(struct feed *feed, struct request request)
{
	g_async_queue_push(feed->requests, g_memdup2(&request, sizeof(request)));
	eventfd_write(feed->request_fd, 1);
}

void feed_stop(struct feed *feed)
{
	ask(feed, (struct request){ .verb = VERB_STOP });
	g_thread_join(feed->thread);
	g_clear_pointer(&feed->waiting, frame_unref);
	if (feed->session)
		g_clear_pointer(&feed->latest, profile_free);
	g_clear_pointer(&feed->previous, profile_free);
	g_clear_pointer(&feed->reset, profile_free);
	g_clear_pointer(&feed->mark, profile_free);
	g_clear_pointer(&feed->history, history_free);
	g_clear_pointer(&feed->probes, g_hash_table_unref);
	g_async_queue_unref(feed->requests);
	g_async_queue_unref(feed->replies);
	close(feed->request_fd);
	close(feed->reply_fd);
	g_free(feed);
}

int feed_fd(const struct feed *feed)
{
	return feed->reply_fd;
}

struct frame *feed_take_frame(struct feed *feed)
{
	struct frame *frame;
	eventfd_t count;

	eventfd_read(feed->reply_fd, &count);
	frame = g_atomic_pointer_exchange(&feed->waiting, NULL);
	if (frame)
		eventfd_write(feed->request_fd, 1);
	return frame;
}

struct reply *feed_take_reply(struct feed *feed)
{
	return g_async_queue_try_pop(feed->replies);
}

void feed_retire(struct feed *feed, struct frame *frame)
{
	ask(feed, (struct request){ .verb = VERB_RETIRE, .frame = frame });
}

void feed_wish(struct feed *feed, const struct wish *wish)
{
	ask(feed, (struct request){ .verb = VERB_WISH, .wish = *wish });
}

void feed_count_from(struct feed *feed, enum span span)
{
	ask(feed, (struct request){ .verb = VERB_COUNT_FROM, .span = span });
}

void feed_save(struct feed *feed, const char *path)
{
	ask(feed, (struct request){ .verb = VERB_SAVE, .path = g_strdup(path) });
}

void feed_toggle_probe(struct feed *feed, uint64_t function_key)
{
	ask(feed, (struct request){ .verb = VERB_PROBE, .key = function_key });
}
