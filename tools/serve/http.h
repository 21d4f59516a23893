/* SPDX-License-Identifier: MIT */
/* The web server, run from its caller's poll() loop. */
#ifndef TOOLS_SERVE_HTTP_H
#define TOOLS_SERVE_HTTP_H

#include "tools/serve/metrics.h"
#include "tools/session/session.h"

#define HTTP_DEFAULT_ADDRESS "127.0.0.1:9737"

struct http;

/* Listens on "PORT" or "HOST:PORT"; with no host, on loopback. Nothing is answered before
 * http_step(). */
struct http *http_listen(const char *address, GError **error);

/* "http://127.0.0.1:9737" */
const char *http_url(const struct http *http);

/* Call http_step() when this is readable, or after so many milliseconds; -1 is never. */
int http_fd(const struct http *http);
int http_timeout_ms(const struct http *http);

void http_step(struct http *http, struct session *session, struct metrics *metrics);

/* Answers whoever still waits for a profile with what there is, and frees @http. */
void http_close(struct http *http);

#endif
