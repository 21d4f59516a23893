// SPDX-License-Identifier: MIT
/* A session's life: opening the ways, the event loop, snapshots and the end. */
#include "lib/jvm/versions.h"
#include "tools/events/events.h"
#include "tools/inject/inject.h"
#include "tools/profile/profile.h"
#include "tools/session/internal.h"
#include "tools/util/filter.h"
#include "tools/util/message.h"
#include "tools/util/output.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* A build that runs a thousand different static programs needs no list of them all. */
#define MAX_WARNINGS 12

/* Requests served in one step, so that a viewer gets its turn too. */
#define MAX_ROUNDS 16

typedef void watch_fn(struct session *session, int fd);

struct session *session_new(const struct session_settings *settings)
{
	struct session *session = g_new0(struct session, 1);

	session->settings = *settings;
	session->epoll = epoll_create1(EPOLL_CLOEXEC);
	session->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	session->watches = g_hash_table_new(NULL, NULL);
	session->filter = filter_new(settings->only, settings->skip);
	session->totals = profile_new();
	session->warnings = g_ptr_array_new_with_free_func(g_free);
	session->all = g_ptr_array_new_with_free_func(process_free);
	session->running = g_ptr_array_new();
	session->by_pid = g_hash_table_new(NULL, NULL);
	session->by_image = g_hash_table_new(g_int64_hash, g_int64_equal);
	return session;
}

bool session_mode_is_open(const struct session *session)
{
	const struct session_settings *settings = &session->settings;

	return !settings->mode_given && !settings->trace && settings->mode != SESSION_SAMPLE;
}

bool session_may_sample_instead(const struct session *session)
{
	return session_mode_is_open(session) && !session->own_probes && !session->start_us;
}

struct session *session_new_sampling(struct session *refused, const GError *cause)
{
	struct session_settings settings = refused->settings;
	struct session *session;

	session_free(refused);
	settings.mode = SESSION_SAMPLE;
	session = session_new(&settings);
	session_warn(session, "Calls are not counted, only sampled, since probes cannot go in: %s.",
		     cause->message);
	return session;
}

void session_add_cause(GError **error, const GError *cause)
{
	if (error && (*error)->domain != SESSION_EXEC_ERROR &&
	    strcmp((*error)->message, cause->message) != 0)
		g_prefix_error(error, "%s\nand sampling fails too: ", cause->message);
}

void session_on_readable(struct session *session, int fd, watch_fn *ready)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };

	epoll_ctl(session->epoll, EPOLL_CTL_ADD, fd, &event);
	g_hash_table_insert(session->watches, GINT_TO_POINTER(fd), ready);
}

static void request_step(struct session *session, G_GNUC_UNUSED int fd)
{
	session->step_due = true;
}

void session_watch(struct session *session, int fd)
{
	session_on_readable(session, fd, request_step);
}

void session_unwatch(struct session *session, int fd)
{
	epoll_ctl(session->epoll, EPOLL_CTL_DEL, fd, NULL);
	g_hash_table_remove(session->watches, GINT_TO_POINTER(fd));
}

void session_step_ways(struct session *session)
{
	session->step_due = false;
	if (session->over || !session->start_us)
		return;
	for_each_way(session, i, step)
		ways[i]->step(session->states[i]);
}

static void tick(struct session *session, int fd)
{
	uint64_t expirations;

	if (read(fd, &expirations, sizeof(expirations)) < 0 || session->over)
		return;
	inject_step();
	session_step_ways(session);
	if (session->attached)
		attach_step(session, false);
	else
		process_end_gone(session);
	server_report_misses(session);
}

void session_step(struct session *session)
{
	struct epoll_event events[64];

	for (int round = 0; round < MAX_ROUNDS && !session->step_due; round++) {
		int count = epoll_wait(session->epoll, events, G_N_ELEMENTS(events), 0);

		if (count <= 0)
			break;
		for (int i = 0; i < count; i++) {
			int fd = events[i].data.fd;
			watch_fn *ready =
				g_hash_table_lookup(session->watches, GINT_TO_POINTER(fd));

			if (ready)
				ready(session, fd);
		}
	}
	if (session->step_due)
		session_step_ways(session);
}

static void choose_mode(struct session *session, const struct program *program, const char *name)
{
	struct session_settings *settings = &session->settings;
	const char *obstacle = program_obstacle(program);

	session->own_probes = program->own_probes || program->has_percall || program->java;
	if (!session_mode_is_open(session) || !program_can_be_sampled(program))
		return;
	if (program->v8) {
		settings->mode = SESSION_SAMPLE;
		session_note(session,
			     "JavaScript is seen by sampling only, so calls are not counted.");
	} else if (program->java_version > JVM_NEWEST_VERSION) {
		settings->mode = SESSION_SAMPLE;
		session_warn(
			session,
			"%s is a newer Java than percall knows, so only its native code is sampled",
			name);
	} else if (program->saves_classes) {
		settings->mode = SESSION_SAMPLE;
		session_warn(
			session,
			"Calls are sampled and not counted: the VM saves its classes for later "
			"runs, and would save the probes too. For counts, run it without %s.",
			program->saves_classes);
	} else if (obstacle && !program->has_percall) {
		settings->mode = SESSION_SAMPLE;
		session_warn(session, "%s %s, so it is sampled and its calls are not counted", name,
			     obstacle);
	} else if (program->opaque && !session->own_probes) {
		settings->mode = SESSION_SAMPLE;
		session_warn(
			session,
			"%s has neither symbols nor unwind tables, so it is sampled. For counts, "
			"install its debugging symbols and use --mode auto",
			name);
	}
}

static bool make_plan(struct session *session, GError **error)
{
	const struct session_settings *settings = &session->settings;
	g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
	bool sampling = settings->mode == SESSION_SAMPLE;

	if (!events_plan(sampling ? "ticks" : settings->events, settings->source, &session->plan,
			 sampling ? NULL : notes, error))
		return false;
	for (unsigned int i = 0; i < notes->len; i++)
		session_note(session, "%s", (char *)notes->pdata[i]);
	return true;
}

bool session_open(struct session *session, const struct program *program, const char *name,
		  GError **error)
{
	const struct timespec period = { .tv_nsec = SESSION_STEP_MS * 1000000L };

	if (session->epoll < 0 || session->timer < 0)
		return fail(error, "cannot start: out of descriptors; raise 'ulimit -n'");
	choose_mode(session, program, name);
	if (!make_plan(session, error))
		return false;
	for (int i = 0; ways[i]; i++)
		if (!ways[i]->open(session, &session->states[i], error))
			return false;
	timerfd_settime(session->timer, 0, &(struct itimerspec){ period, period }, NULL);
	session_on_readable(session, session->timer, tick);
	return true;
}

void session_start_clock(struct session *session)
{
	session->start_ns = g_get_real_time() * 1000;
	session->start_us = g_get_monotonic_time();
}

static void describe_start(const struct session *session, struct profile *profile)
{
	static const enum profile_mode modes[] = {
		[SESSION_AUTO] = PROFILE_AUTO,
		[SESSION_EXACT] = PROFILE_EXACT,
		[SESSION_SAMPLE] = PROFILE_SAMPLE,
	};

	/* What a way has recorded with goes before what was planned. */
	if (!profile->tick_hz) {
		profile->mode = modes[session->settings.mode];
		profile->source =
			profile_string(profile, percall_source_name(session->plan.source));
		profile->tick_hz = session->plan.tick_hz;
		profile->tick_step = session->plan.tick_step;
	}
	profile->command = profile_string(profile, session->command);
	profile->host = profile_string(profile, g_get_host_name());
	profile->rank = output_rank();
	profile->start_ns = session->start_ns;
}

static void describe_end(const struct session *session, struct profile *profile)
{
	int status;

	profile->duration_ns =
		((session->end_us ?: g_get_monotonic_time()) - session->start_us) * 1000;
	if (!session->ended && !session->over) {
		profile->end = PROFILE_RUNNING;
	} else if (session_status(session, &status)) {
		profile->end = WIFEXITED(status) ? PROFILE_EXITED : PROFILE_SIGNALED;
		profile->end_status = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
	} else if (session->ended) {
		profile->end = PROFILE_CUT_SHORT;
		profile_note(profile, "The process ended while percall was attached.");
	} else {
		profile->end = PROFILE_DETACHED;
	}
}

/* Adds the processes that still run to @profile, which has those that ended. */
static struct profile *complete(struct session *session, struct profile *profile)
{
	describe_start(session, profile);
	for (unsigned int i = 0; i < session->running->len; i++)
		process_intern(session->running->pdata[i], profile);
	for_each_way(session, i, snapshot)
		ways[i]->snapshot(session->states[i], profile);
	describe_end(session, profile);
	if (session->baseline)
		profile_subtract(profile, session->baseline);
	return profile;
}

struct profile *session_snapshot(struct session *session)
{
	return complete(session, profile_copy(session->totals));
}

struct profile *session_snapshot_pooled(struct session *session)
{
	return complete(session, profile_pool(session->totals));
}

bool session_set_probe(struct session *session, const struct profile *snapshot, uint32_t function,
		       bool on, GError **error)
{
	if (session->ended || session->over)
		return fail(error, "the program is no longer being measured");
	for_each_way(session, i, set_probe) {
		int done = ways[i]->set_probe(session->states[i], snapshot, function, on, error);

		if (done)
			return done > 0;
	}
	return fail(error, "%s has no probe that can be %s while it runs",
		    snapshot->functions[function].name, on ? "added" : "removed");
}

static void note_idle_globs(struct session *session)
{
	g_autoptr(GPtrArray) complaints = filter_complaints(session->filter);

	for (unsigned int i = 0; i < complaints->len; i++)
		session_warn(session, "%s", (char *)complaints->pdata[i]);
}

void session_end(struct session *session)
{
	if (session->over)
		return;
	if (session->attached && session->start_us)
		attach_step(session, true);
	session_step_ways(session);
	session->over = true;
	session->end_us = session->end_us ?: g_get_monotonic_time();
	server_close(session);
	session_unwatch(session, session->timer);
	for (int i = MAX_WAYS; i--;)
		if (session->states[i] && ways[i]->detach)
			ways[i]->detach(session->states[i]);
	process_end_all(session);
	if (!session->blind)
		note_idle_globs(session);
}

void session_free(struct session *session)
{
	if (!session)
		return;
	session_end(session);
	for (int i = MAX_WAYS; i--;)
		if (session->states[i] && ways[i]->close)
			ways[i]->close(session->states[i]);
	children_close(session);
	close(session->timer);
	close(session->epoll);
	g_hash_table_unref(session->by_image);
	g_hash_table_unref(session->by_pid);
	g_hash_table_unref(session->watches);
	g_ptr_array_unref(session->running);
	g_ptr_array_unref(session->all);
	g_ptr_array_unref(session->warnings);
	profile_free(session->totals);
	g_clear_pointer(&session->baseline, profile_free);
	filter_free(session->filter);
	g_free(session->command);
	g_free(session);
}

void session_note(struct session *session, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	profile_note(session->totals, "%s", text);
}

void session_warn(struct session *session, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	if (session->warnings->len > MAX_WARNINGS)
		return;
	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	if (g_ptr_array_find_with_equal_func(session->warnings, text, g_str_equal, NULL))
		return;
	g_ptr_array_add(session->warnings, g_strdup(session->warnings->len < MAX_WARNINGS
							    ? text
							    : "further warnings were left out"));
	session_note(session, "%s", (char *)session->warnings->pdata[session->warnings->len - 1]);
}

const char *session_take_note(struct session *session)
{
	if (session->warnings_taken == session->warnings->len)
		return NULL;
	return session->warnings->pdata[session->warnings_taken++];
}

int session_fd(const struct session *session)
{
	return session->epoll;
}

pid_t session_pid(const struct session *session)
{
	return session->pid;
}

const char *session_command(const struct session *session)
{
	return session->command;
}

bool session_ended(const struct session *session)
{
	return session->ended;
}

bool session_is_short_of_descriptors(const struct session *session)
{
	int lowest_free = fcntl(session->epoll, F_DUPFD_CLOEXEC, 0);

	if (lowest_free >= 0)
		close(lowest_free);
	return lowest_free < 0 || lowest_free > getdtablesize() / 2;
}

bool session_is_blind(const struct session *session)
{
	return session->blind;
}

bool session_is_launched(const struct session *session)
{
	return !session->attached;
}

struct filter *session_filter(const struct session *session)
{
	return session->filter;
}

const struct session_settings *session_settings(const struct session *session)
{
	return &session->settings;
}

const struct percall_plan *session_plan(const struct session *session)
{
	return &session->plan;
}

const GPtrArray *session_processes(const struct session *session)
{
	return session->running;
}
