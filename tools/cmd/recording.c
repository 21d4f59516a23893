// SPDX-License-Identifier: MIT
/* Runs a session to its end, and saves it as it goes. */
#include "tools/cmd/recording.h"
#include "tools/profile/file.h"
#include "tools/session/way.h"
#include "tools/util/limits.h"
#include "tools/util/message.h"
#include "tools/util/output.h"

#include <poll.h>
#include <unistd.h>

/* Killing the tool loses this much; more only if saving would take over a twentieth of the time. */
#define SAVE_EVERY_US (2 * G_USEC_PER_SEC)
#define SAVE_SHARE 20

/* Children that outlive the program by less than this are no daemons. */
#define LINGER_US (G_USEC_PER_SEC / 2)

struct progress {
	char *path;
	int64_t next_save_us;
	int64_t deadline_us;
	int64_t program_ended_us;
	bool daemon_announced;
};

bool recording_prepare(struct recording *recording, pid_t pid, GError **error)
{
	g_autofree char *path = output_name(recording->output, pid, error);

	if (!path ||
	    !(pid < 0 ? output_check_pattern(recording->output, error) : output_check(path, error)))
		return false;
	signals_hold(&recording->signals);
	return true;
}

static void print_warnings(struct session *session)
{
	const char *warning;

	while ((warning = session_take_note(session)))
		message("%s", warning);
}

/* A failure here is left for the last save to report, by when there may be room again. */
static void save_along_the_way(struct progress *progress, struct session *session)
{
	int64_t start_us = g_get_monotonic_time(), end_us;
	g_autoptr(profile_t) profile = session_snapshot(session);

	if (profile->nr_paths)
		profile_save(profile, progress->path, NULL);
	end_us = g_get_monotonic_time();
	progress->next_save_us = end_us + MAX(SAVE_EVERY_US, SAVE_SHARE * (end_us - start_us));
}

/* Whether to go on, now that the launched program has ended and others have not. */
static bool wait_for_daemon(struct recording *recording, struct progress *progress, int64_t now_us)
{
	if (!progress->program_ended_us)
		progress->program_ended_us = now_us;
	if (now_us - progress->program_ended_us < LINGER_US)
		return true;
	if (recording->signals.interrupted) {
		if (!progress->daemon_announced)
			message("the program has ended and left processes behind, which go on unmeasured");
		return false;
	}
	if (!progress->daemon_announced)
		message("the program has ended and left a daemon behind; measuring until that ends, "
			"or until Ctrl-C, which leaves it running");
	progress->daemon_announced = true;
	return true;
}

static bool goes_on(struct recording *recording, struct progress *progress, struct session *session)
{
	int64_t now_us = g_get_monotonic_time();
	int status;

	if (session_ended(session) || now_us >= progress->deadline_us)
		return false;
	if (limits_cpu_is_running_out()) {
		session_warn(session, "Measuring ended early, since percall had used most of the "
				      "CPU time that 'ulimit -t' allows it.");
		return false;
	}
	if (!session_is_launched(session))
		return !recording->signals.interrupted;
	if (!session_status(session, &status))
		return true;
	return !session_is_blind(session) && wait_for_daemon(recording, progress, now_us);
}

static void follow(struct recording *recording, struct progress *progress, struct session *session)
{
	struct pollfd fds[] = {
		{ .fd = session_fd(session), .events = POLLIN },
		{ .fd = recording->signals.fd, .events = POLLIN },
	};

	do {
		int64_t left_ms = (progress->deadline_us - g_get_monotonic_time()) / 1000 + 1;

		if (g_get_monotonic_time() >= progress->next_save_us)
			save_along_the_way(progress, session);
		poll(fds, G_N_ELEMENTS(fds), CLAMP(left_ms, 0, 1000));
		session_step(session);
		signals_step(&recording->signals, session);
	} while (goes_on(recording, progress, session));
}

/* A long run must not be lost to a full disk, or a folder that the program removed. */
static char *save_elsewhere(const struct profile *profile)
{
	const char *const folders[] = { g_get_tmp_dir(), "/var/tmp", "/dev/shm" };

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *path = g_build_filename(folders[i], "percall-XXXXXX.out", NULL);
		int fd = g_mkstemp(path);

		if (fd < 0)
			continue;
		close(fd);
		if (profile_save(profile, path, NULL))
			return g_steal_pointer(&path);
		unlink(path);
	}
	return NULL;
}

/* Returns where the profile went, or NULL. */
static char *save_at_end(const struct profile *profile, const char *path)
{
	g_autoptr(GError) error = NULL;
	char *rescued;

	if (profile_save(profile, path, &error))
		return g_strdup(path);
	rescued = save_elsewhere(profile);
	if (rescued)
		message("%s\nthe profile is in %s instead", error->message, rescued);
	else
		message("%s\nthe profile is lost, but for what was saved along the way",
			error->message);
	return rescued;
}

bool recording_run(struct recording *recording, struct session *session)
{
	g_autofree char *path = output_name(recording->output, session_pid(session), NULL);
	int64_t now_us = g_get_monotonic_time();
	struct progress progress = {
		.path = path,
		.next_save_us = output_is_stream(path) ? INT64_MAX : now_us + SAVE_EVERY_US,
		.deadline_us = recording->seconds ? now_us + (int64_t)(recording->seconds * 1e6)
						  : INT64_MAX,
	};
	g_autoptr(profile_t) profile = NULL;
	g_autofree char *saved = NULL;

	print_warnings(session);
	follow(recording, &progress, session);
	session_end(session);

	profile = session_snapshot(session);
	if (session_is_blind(session) && !profile->nr_paths) {
		print_warnings(session);
		message("nothing was measured, so no profile was written");
		return true;
	}
	/* Printing can block on a full pipe, so the figures are made safe first. */
	saved = save_at_end(profile, path);
	if (recording->quiet) {
		print_warnings(session);
		return saved;
	}
	recording->summarize(profile, stderr);
	if (saved && !output_is_stream(saved))
		message("saved in %s; 'percall report' and 'percall top' show more", saved);
	return saved;
}
