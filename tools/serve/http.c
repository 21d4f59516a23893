// SPDX-License-Identifier: MIT
/* The pages of percall serve. */
#include "tools/serve/http.h"
#include "tools/export/export.h"
#include "tools/serve/listen.h"
#include "tools/util/message.h"
#include "tools/util/options.h"

#include <microhttpd.h>
#include <poll.h>

#define MOST_CONNECTIONS 128
#define IDLE_SECONDS 30
#define MOST_WAITERS 8 /* each holds a snapshot */
#define DEFAULT_SECONDS 30
#define MOST_SECONDS 3600
#define CLOSING_MS 200
/* However fast the scrapes come, making metrics takes at most a tenth of the time. */
#define REST_FACTOR 9

#define PLAIN_TEXT "text/plain; charset=utf-8"
#define METRICS_TEXT "text/plain; version=0.0.4; charset=utf-8"

/* A request for a profile whose interval is not over yet. */
struct waiter {
	struct MHD_Connection *connection;
	struct profile *before;
	int64_t due_us;
	bool suspended;
};

struct http {
	struct listener listener;
	struct MHD_Daemon *daemon;
	struct session *session;
	struct metrics *metrics;
	GPtrArray *waiters;
	bool closing;

	char *page; /* the latest metrics */
	size_t page_size;
	int64_t page_stale_us;
};

static enum MHD_Result send_bytes(struct MHD_Connection *connection, unsigned int status,
				  const char *type, const char *bytes, size_t size)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_MUST_COPY);
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	MHD_add_response_header(response, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff");
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result send_text(struct MHD_Connection *connection, unsigned int status,
				 const char *text)
{
	g_autofree char *line = g_strconcat(text, "\n", NULL);

	return send_bytes(connection, status, PLAIN_TEXT, line, strlen(line));
}

static enum MHD_Result send_metrics(struct http *http, struct MHD_Connection *connection)
{
	int64_t start_us = g_get_monotonic_time();

	if (start_us >= http->page_stale_us) {
		g_autoptr(profile_t) snapshot = session_snapshot(http->session);
		FILE *memory;

		g_clear_pointer(&http->page, free);
		memory = open_memstream(&http->page, &http->page_size);
		if (!memory)
			return MHD_NO;
		metrics_write(http->metrics, snapshot, memory);
		if (fclose(memory))
			return MHD_NO;
		http->page_stale_us =
			start_us + (REST_FACTOR + 1) * (g_get_monotonic_time() - start_us);
	}
	return send_bytes(connection, MHD_HTTP_OK, METRICS_TEXT, http->page, http->page_size);
}

/* What happened since @before, or since the start if that is NULL. */
static enum MHD_Result send_profile(struct http *http, struct MHD_Connection *connection,
				    const struct profile *before)
{
	g_autoptr(profile_t) profile = session_snapshot(http->session);
	g_autoptr(GError) error = NULL;
	g_autoptr(view_t) view = NULL;
	g_autofree char *bytes = NULL;
	FILE *memory;
	size_t size;

	if (before)
		profile_subtract(profile, before);
	view = view_new(profile, NULL);
	if (!export_stacks_fit(view, &error))
		return send_text(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, error->message);
	memory = open_memstream(&bytes, &size);
	if (!memory)
		return MHD_NO;
	export_pprof(view, (struct measure){ .kind = MEASURE_CPU }, memory);
	if (fclose(memory))
		return MHD_NO;
	return send_bytes(connection, MHD_HTTP_OK, "application/octet-stream", bytes, size);
}

static enum MHD_Result start_profile(struct http *http, struct MHD_Connection *connection,
				     void **state)
{
	const char *text =
		MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "seconds");
	g_autoptr(GError) error = NULL;
	double seconds = DEFAULT_SECONDS;
	struct waiter *waiter;

	if (!options_seconds("seconds", text, 0, MOST_SECONDS, &seconds, &error))
		return send_text(connection, MHD_HTTP_BAD_REQUEST, error->message);
	if (seconds == 0)
		return send_profile(http, connection, NULL);
	if (http->waiters->len == MOST_WAITERS || http->closing)
		return send_text(connection, MHD_HTTP_SERVICE_UNAVAILABLE,
				 "too many profiles are being taken; try again later");

	waiter = g_new(struct waiter, 1);
	*waiter = (struct waiter){
		.connection = connection,
		.before = session_snapshot(http->session),
		.due_us = g_get_monotonic_time() + seconds * G_USEC_PER_SEC,
		.suspended = true,
	};
	g_ptr_array_add(http->waiters, waiter);
	*state = waiter;
	MHD_suspend_connection(connection);
	return MHD_YES;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *url,
			      const char *method, G_GNUC_UNUSED const char *version,
			      G_GNUC_UNUSED const char *upload, G_GNUC_UNUSED size_t *upload_size,
			      void **state)
{
	const char *host =
		MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST);
	struct http *http = context;
	struct waiter *waiter = *state;

	if (waiter)
		return send_profile(http, connection, waiter->before);
	if (!listener_accepts(&http->listener, host))
		return send_text(
			connection, MHD_HTTP_FORBIDDEN,
			"this server is on loopback; ask for it as localhost or by its address");
	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
		return send_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET is served");
	if (!strcmp(url, "/metrics"))
		return send_metrics(http, connection);
	if (!strcmp(url, "/debug/pprof/profile"))
		return start_profile(http, connection, state);
	return send_text(
		connection, strcmp(url, "/") != 0 ? MHD_HTTP_NOT_FOUND : MHD_HTTP_OK,
		"percall serves:\n"
		"/metrics                         for Prometheus\n"
		"/debug/pprof/profile?seconds=N   the next N seconds for pprof; 0 for all so far");
}

static void end_request(void *context, G_GNUC_UNUSED struct MHD_Connection *connection,
			void **state, G_GNUC_UNUSED enum MHD_RequestTerminationCode reason)
{
	struct waiter *waiter = g_steal_pointer(state);

	if (!waiter)
		return;
	g_ptr_array_remove(((struct http *)context)->waiters, waiter);
	profile_free(waiter->before);
	g_free(waiter);
}

struct http *http_listen(const char *address, GError **error)
{
	g_autofree struct http *http = g_new0(struct http, 1);

	if (!listener_open(&http->listener, address, error))
		return NULL;
	http->daemon = MHD_start_daemon(
		MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, answer, http,
		MHD_OPTION_LISTEN_SOCKET, http->listener.fd, MHD_OPTION_CONNECTION_LIMIT,
		MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
		MHD_OPTION_NOTIFY_COMPLETED, end_request, http, MHD_OPTION_END);
	if (!http->daemon) {
		g_free(http->listener.url);
		fail(error, "cannot start a web server on %s", address);
		return NULL;
	}
	http->waiters = g_ptr_array_new();
	return g_steal_pointer(&http);
}

const char *http_url(const struct http *http)
{
	return http->listener.url;
}

int http_fd(const struct http *http)
{
	return MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

int http_timeout_ms(const struct http *http)
{
	int64_t now_us = g_get_monotonic_time(), timeout = INT_MAX;
	MHD_UNSIGNED_LONG_LONG own;

	if (MHD_get_timeout(http->daemon, &own) == MHD_YES)
		timeout = MIN(own, INT_MAX);
	for (guint i = 0; i < http->waiters->len; i++) {
		const struct waiter *waiter = http->waiters->pdata[i];

		if (waiter->suspended)
			timeout = CLAMP((waiter->due_us - now_us) / 1000 + 1, 0, timeout);
	}
	return timeout == INT_MAX ? -1 : timeout;
}

/* A suspended connection is not watched, so a client that gave up is looked for here. */
static bool has_left(const struct waiter *waiter)
{
	struct pollfd socket = {
		.fd = MHD_get_connection_info(waiter->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
			      ->connect_fd,
		.events = POLLRDHUP,
	};

	return poll(&socket, 1, 0) > 0;
}

static void run(struct http *http)
{
	int64_t now_us = g_get_monotonic_time();

	for (guint i = 0; i < http->waiters->len; i++) {
		struct waiter *waiter = http->waiters->pdata[i];

		if (waiter->suspended &&
		    (http->closing || waiter->due_us <= now_us || has_left(waiter))) {
			waiter->suspended = false;
			MHD_resume_connection(waiter->connection);
		}
	}
	MHD_run(http->daemon);
}

void http_step(struct http *http, struct session *session, struct metrics *metrics)
{
	http->session = session;
	http->metrics = metrics;
	run(http);
}

void http_close(struct http *http)
{
	http->closing = true;
	for (int ms = 0; http->waiters->len && ms < CLOSING_MS; ms++) {
		run(http);
		g_usleep(1000);
	}
	MHD_stop_daemon(http->daemon);
	g_ptr_array_unref(http->waiters);
	g_free(http->listener.url);
	free(http->page);
	g_free(http);
}
