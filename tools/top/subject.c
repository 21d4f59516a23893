// SPDX-License-Identifier: MIT
#include "tools/top/subject.h"
#include "tools/profile/file.h"
#include "tools/util/message.h"

#include <poll.h>
#include <signal.h>

/* How long a launched program gets to wind up after SIGTERM. */
#define GRACE_US (3 * G_USEC_PER_SEC)
#define GRACE_STEP_MS 50

bool subject_load(struct subject *subject, const char *path, GError **error)
{
	subject->saved = profile_load(path, error);
	return subject->saved;
}

bool subject_attach(struct subject *subject, const struct session_settings *settings, pid_t pid,
		    GError **error)
{
	subject->session = session_attach(settings, pid, error);
	subject->pid = pid;
	return subject->session;
}

bool subject_launch(struct subject *subject, const struct session_settings *settings, char **argv,
		    bool own_console, GError **error)
{
	if (own_console) {
		subject->console = console_new(error);
		if (!subject->console)
			return false;
	}
	subject->session =
		session_launch(settings, argv, own_console ? subject->console->stdio : NULL, error);
	if (!subject->session)
		return false;
	subject->pid = session_pid(subject->session);
	subject->launched = true;
	return true;
}

struct feed *subject_feed(struct subject *subject, const struct top_options *options, bool eager,
			  const struct wish *wish)
{
	if (subject->saved)
		return feed_saved(subject->saved, eager, wish);
	return feed_live(subject->session, options->delay_s, eager, wish);
}

static void end_program(struct subject *subject)
{
	int64_t deadline = g_get_monotonic_time() + GRACE_US;
	int status;

	session_signal(subject->session, SIGTERM);
	while (!session_status(subject->session, &status)) {
		struct pollfd fds[] = {
			{ .fd = session_fd(subject->session), .events = POLLIN },
			{ .fd = subject->console ? subject->console->fd : -1, .events = POLLIN },
		};

		if (g_get_monotonic_time() > deadline) {
			message("process %d has not ended after SIGTERM", subject->pid);
			return;
		}
		poll(fds, G_N_ELEMENTS(fds), GRACE_STEP_MS);
		if (subject->console)
			console_read(subject->console);
		session_step(subject->session);
	}
}

bool subject_close(struct subject *subject, const char *output, GError **error)
{
	g_autoptr(profile_t) profile = subject->saved;

	if (subject->launched)
		end_program(subject);
	if (subject->session) {
		session_end(subject->session);
		if (output)
			profile = session_snapshot(subject->session);
		session_free(subject->session);
	}
	if (subject->console) {
		console_read(subject->console);
		console_replay(subject->console);
		console_free(subject->console);
	}
	*subject = (struct subject){};
	return !output || !profile || profile_save(profile, output, error);
}
