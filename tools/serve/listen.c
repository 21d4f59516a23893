// SPDX-License-Identifier: MIT
/* The listening socket. */
#include "tools/serve/listen.h"
#include "tools/util/message.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#define BACKLOG 64

/* Cuts @text in two. Returns the host, without brackets, and sets *@port if there is one. */
static char *split_address(char *text, const char **port)
{
	char *colon = strrchr(text, ':'), *bracket = strrchr(text, ']');

	if (colon && (!bracket || colon > bracket)) {
		*colon = '\0';
		*port = colon + 1;
	}
	if (*text != '[' || !bracket || bracket[1])
		return text;
	*bracket = '\0';
	return text + 1;
}

static int bind_to(const struct addrinfo *place)
{
	int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), on = 1;
	int code;

	if (fd < 0)
		return -errno;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (!bind(fd, place->ai_addr, place->ai_addrlen) && !listen(fd, BACKLOG))
		return fd;
	code = errno;
	close(fd);
	return -code;
}

static void describe(struct listener *listener)
{
	struct sockaddr_in6 address = {};
	socklen_t size = sizeof(address);
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

	getsockname(listener->fd, (struct sockaddr *)&address, &size);
	getnameinfo((struct sockaddr *)&address, size, host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	listener->loopback = g_str_has_prefix(host, "127.") || !strcmp(host, "::1");
	listener->url =
		g_strdup_printf(strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s", host, port);
}

bool listener_open(struct listener *listener, const char *address, GError **error)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	g_autofree char *text = g_strstrip(g_strdup(address));
	const char *port = text, *host = strchr(text, ':') ? split_address(text, &port) : "";
	struct addrinfo *places;
	int code;

	if (!g_ascii_string_to_unsigned(port, 10, 0, 65535, NULL, NULL))
		return fail(error,
			    "--listen takes PORT or HOST:PORT, with a port up to 65535, not '%s'",
			    address);
	if (!*host || !g_ascii_strcasecmp(host, "localhost"))
		host = "127.0.0.1";
	code = getaddrinfo(host, port, &hints, &places);
	if (code)
		return fail(error, "cannot listen on %s: %s", address, gai_strerror(code));
	listener->fd = bind_to(places);
	freeaddrinfo(places);
	if (listener->fd < 0)
		return fail(error, "cannot listen on %s: %s; --listen chooses another address",
			    address, g_strerror(-listener->fd));
	describe(listener);
	return true;
}

/* A web page can point a name of its own at loopback, and then read what is served there. */
bool listener_accepts(const struct listener *listener, const char *header)
{
	g_autofree char *text = g_strdup(header ?: "localhost");
	const char *port, *host = split_address(text, &port);

	return !listener->loopback || g_hostname_is_ip_address(host) ||
	       !g_ascii_strcasecmp(host, "localhost") ||
	       !g_ascii_strcasecmp(host, g_get_host_name());
}
