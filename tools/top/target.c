// SPDX-License-Identifier: MIT
#include "tools/top/target.h"
#include "tools/profile/file.h"
#include "tools/util/message.h"

#include <poll.h>
#include <signal.h>

/* How long a launched program gets to wind up after SIGTERM. */
#define GRACE_US (3 * G_USEC_PER_SEC)
#define GRACE_STEP_MS 50

bool target_load(struct target *target, const char *path, GError **error)
{
	target->saved = profile_load(path, error);
	return target->saved;
}

bool target_attach(struct target *target, const struct session_settings *settings, pid_t pid,
		   GError **error)
{
	target->session = session_attach(settings, pid, error);
	target->pid = pid;
	return target->session;
}

bool target_launch(struct target *target, const struct session_settings *settings, char **argv,
		   bool own_console, GError **error)
{
	if (own_console) {
		target->console = console_new(error);
		if (!target->console)
			return false;
	}
	target->session =
		session_launch(settings, argv, own_console ? target->console->stdio : NULL, error);
	if (!target->session)
		return false;
	target->pid = session_pid(target->session);
	target->launched = true;
	return true;
}

struct feed *target_feed(struct target *target, const struct top_options *options, bool eager,
			 const struct wish *wish)
{
	if (target->saved)
		return feed_saved(target->saved, wish);
	return feed_live(target->session, options->delay_s, eager, wish);
}

static void end_program(struct target *target)
{
	int64_t deadline = g_get_monotonic_time() + GRACE_US;
	int status;

	session_signal(target->session, SIGTERM);
	while (!session_status(target->session, &status)) {
		struct pollfd fds[] = {
			{ .fd = session_fd(target->session), .events = POLLIN },
			{ .fd = target->console ? target->console->fd : -1, .events = POLLIN },
		};

		if (g_get_monotonic_time() > deadline) {
			message("process %d has not ended after SIGTERM", target->pid);
			return;
		}
		poll(fds, G_N_ELEMENTS(fds), GRACE_STEP_MS);
		if (target->console)
			console_read(target->console);
		session_step(target->session);
	}
}

bool target_close(struct target *target, const char *output, GError **error)
{
	g_autoptr(profile_t) profile = target->saved;

	if (target->launched)
		end_program(target);
	if (target->session) {
		session_end(target->session);
		if (output)
			profile = session_snapshot(target->session);
		session_free(target->session);
	}
	if (target->console) {
		console_read(target->console);
		console_replay(target->console);
		console_free(target->console);
	}
	*target = (struct target){};
	return !output || !profile || profile_save(profile, output, error);
}
