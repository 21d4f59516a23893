/* SPDX-License-Identifier: MIT */
/* How a way into a program (probes, patching, sampling, a runtime's agent) joins a session. */
#ifndef TOOLS_SESSION_WAY_H
#define TOOLS_SESSION_WAY_H

#include "lib/link/link.h"
#include "tools/session/program.h"
#include "tools/session/session.h"

#include <sys/types.h>

#define MAX_WAYS 8

struct filter;
struct live;
struct percall_plan;
struct profile;
struct session;
struct way;

/**
 * struct process - one program in one process: an exec ends it and begins another
 * @pid:	in the tool's namespace, as is @parent_pid
 * @user:	who made its latest request; 0 if it has made none
 * @serial:	counts from 0 in the order of appearance
 * @command:	its command line
 * @forked_from: if it is a fork that has not exec'd, a process with the same memory layout, which
 *		may have ended; else NULL
 * @attached:	it was found running, and has no link to the tool
 *
 * A process stays allocated until the session is freed. Under "run" a fork appears with its first
 * request, so one that makes none is never seen.
 */
struct process {
	pid_t pid;
	pid_t parent_pid;
	uid_t user;
	unsigned int serial;
	char *command;
	struct program program;
	const struct process *forked_from;
	bool attached;
	bool ended;

	/* private: */
	uint64_t image;
	void *way_data[MAX_WAYS];
};

/**
 * struct request - what percall_link_request() sent
 * @fds:	closed afterwards; to keep one, set its entry to -1
 * @answer:	bytes to send back, empty at first
 * @answer_fds:	descriptors to send back; the session closes them, so dup() any that must stay
 */
struct request {
	uint32_t kind;
	const void *data;
	size_t size;
	int fds[PERCALL_LINK_MAX_FDS];
	unsigned int nr_fds;
	GByteArray *answer;
	int answer_fds[PERCALL_LINK_MAX_FDS];
	unsigned int nr_answer_fds;
};

/**
 * struct way - the operations of a way in; all but @open may be NULL
 * @requests:	the base, in enum percall_link_kind, of the requests that it answers; or 0
 * @open:	sets *@state, which the others get; or leaves it NULL to take no part
 * @spawned:	the launched process exists, and will exec once this returns
 * @appeared:	@process is new, by launch, exec or fork. It waits for the tool, except for a
 *		launched program that cannot load libpercall.
 * @started:	@process has loaded its libraries and the preload library, and waits to run main().
 *		Not called for forks.
 * @request:	answers with 0 or more, or -errno. Nothing in @request can be trusted.
 * @attach:	starts measuring a running process, which is NULL for the whole machine. Called in
 *		place of @appeared. Failure ends the session, with @detach for the ways before it.
 * @step:	called every SESSION_STEP_MS, when a descriptor of session_watch() is readable, and
 *		before each request and each end of a process
 * @snapshot:	adds everything so far to @profile, except what @ended has already handed over
 * @set_probe:	returns 1 if done, 0 if the function is not this way's, -1 with @error set
 * @ended:	@process has exited or exec'd, or the session is over (after @detach). Whatever is
 *		added to @totals is part of every later snapshot.
 * @detach:	stops measuring, and restores the processes that still run. @snapshot may follow.
 * @close:	frees @state
 *
 * Ways are called in the order of ways.c, and in reverse for @detach.
 */
struct way {
	uint32_t requests;
	bool (*open)(struct session *session, void **state, GError **error);
	bool (*spawned)(void *state, pid_t pid, GError **error);
	void (*appeared)(void *state, struct process *process);
	void (*started)(void *state, struct process *process);
	int (*request)(void *state, struct process *process, struct request *request);
	bool (*attach)(void *state, struct process *process, GError **error);
	void (*step)(void *state);
	void (*snapshot)(void *state, struct profile *profile);
	int (*set_probe)(void *state, const struct profile *snapshot, uint32_t function, bool on,
			 GError **error);
	void (*ended)(void *state, struct process *process, struct profile *totals);
	void (*detach)(void *state);
	void (*close)(void *state);
};

#define SESSION_STEP_MS 100

/* NULL-ended. */
extern const struct way *const ways[MAX_WAYS];

/* The settings in force: the user's, with the mode and budget that the session chose. */
const struct session_settings *session_settings(const struct session *session);

/* The events and their source. In SESSION_SAMPLE it holds only ticks. */
const struct percall_plan *session_plan(const struct session *session);

/* --only and --skip. The session reports the globs that no way found a match for. */
struct filter *session_filter(const struct session *session);

/* Every struct process that has not ended. */
const GPtrArray *session_processes(const struct session *session);

/*
 * Whether the program has no probes of its own, and would be sampled if @spawned or @attach failed
 * now. The error should then name the cause and the cure.
 */
bool session_may_sample_instead(const struct session *session);

/* Adds a sentence to the profile's notes, once. */
void session_note(struct session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same for what goes unmeasured, which the user is told even under -q. */
void session_warn(struct session *session, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether half of the tool's descriptors are taken, so that no way should keep one a process. */
bool session_is_short_of_descriptors(const struct session *session);

/* Has the ways' @step called whenever @fd is readable, until session_unwatch(). */
void session_watch(struct session *session, int fd);
void session_unwatch(struct session *session, int fd);

/* Where @way keeps what it knows about @process: NULL at first, and @way's to free. */
void **process_data(struct process *process, const struct way *way);

/* The index of @process among @profile's processes, where it is added if need be. */
uint32_t process_intern(const struct process *process, struct profile *profile);

/* The latest segment of @process, or NULL while it has none. In @attach it has one. */
struct live *process_live(struct process *process);

#endif
