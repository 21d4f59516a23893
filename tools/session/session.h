/* SPDX-License-Identifier: MIT */
/*
 * A session measures one process tree, from launch or attach until session_end().
 *
 *	session = session_launch(&settings, argv, NULL, &error);
 *	while (!session_ended(session)) {
 *		poll() on session_fd(session) and whatever else;
 *		session_step(session);
 *	}
 *	session_end(session);
 *	profile = session_snapshot(session);
 *	session_free(session);
 *
 * Profiled processes wait for session_step() when they start, so call it promptly. Use a session
 * from one thread at a time. A launched session owns SIGCHLD and reaps every child of the tool.
 */
#ifndef TOOLS_SESSION_SESSION_H
#define TOOLS_SESSION_SESSION_H

#include "tools/session/settings.h"

#include <sys/types.h>

struct profile;
struct session;

/* The domain of an error that says the program could not be executed. Its code is the errno. */
#define SESSION_EXEC_ERROR g_quark_from_static_string("percall-exec")

/**
 * session_launch() - start a program and measure it, with all its descendants
 * @settings:	must outlive the session
 * @stdio:	descriptors for its stdin, stdout and stderr, or NULL to leave it the tool's. With
 *		them it also gets a session of its own, out of reach of the tool's terminal; the
 *		first of them that is a terminal becomes its controlling one.
 *
 * The program gets the signal mask, ignored signals and limits that the tool started with.
 */
struct session *session_launch(const struct session_settings *settings, char *const argv[],
			       const int stdio[3], GError **error);

/* Measures a running process; or, with @pid 0 and @settings->all_cpus, the whole machine. */
struct session *session_attach(const struct session_settings *settings, pid_t pid, GError **error);

/* Readable whenever session_step() has work, periodic work included. */
int session_fd(const struct session *session);

/* Does what is pending, without waiting. */
void session_step(struct session *session);

/* Everything measured since the start, as a new profile for the caller to free. */
struct profile *session_snapshot(struct session *session);

/* The same, with each process's threads as one. */
struct profile *session_snapshot_pooled(struct session *session);

/* The launched or attached process, and its command line. */
pid_t session_pid(const struct session *session);
const char *session_command(const struct session *session);

bool session_is_launched(const struct session *session);

/* Whether every process has ended, daemons included. */
bool session_ended(const struct session *session);

/* Whether the launched program itself has ended; if so, sets *@status as waitpid() does. */
bool session_status(const struct session *session, int *status);

/* Sends @signal to the launched program; nothing happens once it has ended. */
void session_signal(struct session *session, int signal);

/* The signal that has stopped the launched program since the last call, or 0. */
int session_take_stop(struct session *session);

/* Whether the launched program is of a kind that cannot be measured; a warning says why. */
bool session_is_blind(const struct session *session);

/* The next warning that has not been taken yet, or NULL. Snapshots hold them all as notes. */
const char *session_take_note(struct session *session);

/* Adds or removes, in every process, the probe of function number @function of @snapshot. */
bool session_set_probe(struct session *session, const struct profile *snapshot, uint32_t function,
		       bool on, GError **error);

/* Stops measuring and restores whatever still runs. Snapshots go on giving the final figures. */
void session_end(struct session *session);

/* Calls session_end() if need be. Never kills the program. */
void session_free(struct session *session);

#endif
