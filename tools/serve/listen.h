/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SERVE_LISTEN_H
#define TOOLS_SERVE_LISTEN_H

#include <glib.h>
#include <stdbool.h>

struct listener {
	int fd;
	bool loopback;
	char *url;
};

/* @address is "PORT", ":PORT", "HOST:PORT" or "[IPV6]:PORT". With no host it means loopback. */
bool listener_open(struct listener *listener, const char *address, GError **error);

/* Whether a request's Host header, which may be NULL, is one that this listener answers to. */
bool listener_accepts(const struct listener *listener, const char *host);

#endif
