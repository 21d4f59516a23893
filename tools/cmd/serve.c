// SPDX-License-Identifier: MIT
/* percall serve */
#include "tools/cmd/commands.h"
#include "tools/serve/http.h"
#include "tools/serve/rotate.h"
#include "tools/session/signals.h"
#include "tools/util/message.h"
#include "tools/util/options.h"

#include <math.h>
#include <poll.h>

#define DEFAULT_FUNCTIONS 50
#define MOST_FUNCTIONS 5000
#define DEFAULT_EVERY_SECONDS 60
#define DEFAULT_CAP "100M"

static struct {
	char **pids, *listen, *limit, **functions, *save, *every, *cap;
} options;

static const GOptionEntry entries[] = {
	OPTION_WORDS("pid", 'p', &options.pids, "The process", "PID"),
	OPTION_WORD("listen", 'l', &options.listen, "Where to listen (" HTTP_DEFAULT_ADDRESS ")",
		    "[HOST:]PORT"),
	OPTION_WORD("limit", 'n', &options.limit, "Give metrics for the N costliest functions (50)",
		    "N"),
	OPTION_WORDS("function", 0, &options.functions, "Give metrics for these functions only",
		     "GLOB"),
	OPTION_WORD("save", 0, &options.save, "Also save a profile of each interval in FOLDER",
		    "FOLDER"),
	OPTION_WORD("every", 0, &options.every, "The interval for --save (60)", "SECONDS"),
	OPTION_WORD("max-size", 0, &options.cap,
		    "Delete the oldest saved profiles to stay within SIZE (" DEFAULT_CAP ")",
		    "SIZE"),
	{},
};

struct server {
	struct session_settings settings;
	pid_t pid;
	unsigned int limit;
	double every_seconds;
	struct rotation rotation;
	struct signals signals;
	struct session *session;
	struct metrics *metrics;
	struct http *http;
};

/* "4096", "500k", "100 MB", "2GiB": each prefix is 1024 times the one before. */
static bool read_size(const char *text, uint64_t *bytes, GError **error)
{
	static const char prefixes[] = "kmgt";
	g_autofree char *word = g_strstrip(g_ascii_strdown(text, -1));
	const char *prefix;
	char *end;
	double size = g_ascii_strtod(word, &end);

	prefix = *g_strchug(end) ? strchr(prefixes, *end) : NULL;
	if (prefix) {
		size = ldexp(size, 10 * (prefix - prefixes + 1));
		end += 1 + (end[1] == 'i');
	}
	if (!(size >= 1024 && size < 0x1p62) || end[*end == 'b'])
		return fail(error, "--max-size takes a size from 1k up, such as 100M, not '%s'",
			    text);
	*bytes = size;
	return true;
}

static bool read_options(struct server *server, int argc, char **argv, GError **error)
{
	const struct usage usage = {
		.operands = "-p PID",
		.summary =
			"Measures a process until it ends or until Ctrl-C, and serves /metrics for\n"
			"Prometheus and /debug/pprof/profile for pprof, Parca and Pyroscope.",
		.entries = entries,
		.shared = session_options(&server->settings),
	};

	if (!options_parse(&usage, &argc, &argv, error) ||
	    !options_process(options.pids, argv, server->settings.all_cpus, &server->pid, error))
		return false;
	if (!options.save && (options.every || options.cap))
		return fail(error, "--every and --max-size go with --save FOLDER");
	server->rotation.folder = options.save;
	return options_whole("--limit", options.limit, NULL, 1, MOST_FUNCTIONS, &server->limit,
			     error) &&
	       options_seconds("--every", options.every, 0.1, 86400, &server->every_seconds,
			       error) &&
	       read_size(options.cap ?: DEFAULT_CAP, &server->rotation.cap_bytes, error);
}

static bool save_interval(struct server *server)
{
	g_autoptr(GError) error = NULL;

	if (rotation_save(&server->rotation, session_snapshot(server->session), &error))
		return true;
	report_error(error);
	return false;
}

static void tell_notes(struct session *session)
{
	const char *note;

	while ((note = session_take_note(session)))
		message("%s", note);
}

static void serve(struct server *server)
{
	int64_t every_us = server->every_seconds * G_USEC_PER_SEC;
	int64_t save_us = g_get_monotonic_time() + every_us;
	struct pollfd fds[] = {
		{ .fd = session_fd(server->session), .events = POLLIN },
		{ .fd = server->signals.fd, .events = POLLIN },
		{ .fd = http_fd(server->http), .events = POLLIN },
	};

	while (!session_ended(server->session) && !server->signals.interrupted) {
		int64_t until_save_ms = MAX(save_us - g_get_monotonic_time(), 0) / 1000 + 1;
		int timeout_ms = http_timeout_ms(server->http);

		poll(fds, G_N_ELEMENTS(fds),
		     timeout_ms < 0 ? until_save_ms : MIN(timeout_ms, until_save_ms));
		session_step(server->session);
		signals_step(&server->signals, server->session);
		tell_notes(server->session);
		http_step(server->http, server->session, server->metrics);
		if (g_get_monotonic_time() < save_us)
			continue;
		if (options.save)
			save_interval(server);
		save_us = g_get_monotonic_time() + every_us;
	}
}

int cmd_serve(int argc, char **argv)
{
	static struct server server = { .limit = DEFAULT_FUNCTIONS,
					.every_seconds = DEFAULT_EVERY_SECONDS };
	g_autoptr(GError) error = NULL;
	bool saved;

	if (!read_options(&server, argc, argv, &error) ||
	    (options.save && !rotation_prepare(&server.rotation, &error)))
		return report_error(error);
	server.http = http_listen(options.listen ?: HTTP_DEFAULT_ADDRESS, &error);
	if (!server.http)
		return report_error(error);
	signals_hold(&server.signals);
	server.session = session_attach(&server.settings, server.pid, &error);
	if (!server.session) {
		http_close(server.http);
		return report_error(error);
	}
	server.metrics = metrics_new(server.limit, options.functions);
	message("serving %s/metrics and %s/debug/pprof/profile", http_url(server.http),
		http_url(server.http));

	serve(&server);
	if (session_ended(server.session))
		message("the process has ended");
	session_end(server.session);
	tell_notes(server.session);
	http_close(server.http);
	saved = !options.save || save_interval(&server);

	profile_free(server.rotation.saved);
	metrics_free(server.metrics);
	session_free(server.session);
	return saved ? 0 : EXIT_TROUBLE;
}
