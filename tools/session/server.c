// SPDX-License-Identifier: MIT
/* The tool's end of the link: takes requests, and hands each to whoever answers it. */
#include "lib/link/wire.h"
#include "tools/session/deputy.h"
#include "tools/session/internal.h"
#include "tools/util/message.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

/* Other users can connect too. They may keep this many connections silent. */
#define MAX_STRANGERS 32

#define MAX_WAIT_MS 10000
#define DESCRIPTORS_FOR_ANSWER 5

struct server {
	int listener;
	int file_listener, file; /* see struct percall_link_address */
	int spare;		 /* given up to turn a connection away when no descriptor is left */
	int misses;		 /* a memfd that holds a struct percall_link_misses */
	int requests;		 /* an epoll of all its sockets, for the deputy to look at */
	int waited_ms;		 /* since a descriptor could last be sent */
	struct percall_link_address address;
	char *variable;
	char *libraries;
	GQueue waiting;	  /* connections whose request has yet to come */
	GQueue strangers; /* the same, from other users */
	struct {
		struct percall_link_header header;
		char data[PERCALL_LINK_MAX_BYTES];
	} buffer;
};

static bool token_matches(const struct server *server)
{
	int difference = 0;

	for (size_t i = 0; i < sizeof(server->address.token); i++)
		difference |= server->address.token[i] ^ server->buffer.header.token[i];
	return !difference;
}

static struct ucred peer_of(int fd)
{
	struct ucred peer = { .uid = -1, .gid = -1 };

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer;
}

static int greet(struct session *session, struct process *process, struct request *request)
{
	for_each_way(session, i, started)
		ways[i]->started(session->states[i], process);
	request->answer_fds[0] = fcntl(session->server->misses, F_DUPFD_CLOEXEC, 0);
	request->nr_answer_fds = request->answer_fds[0] >= 0;
	return process->pid == session->pid ? PERCALL_HELLO_LAUNCHED : 0;
}

static int dispatch(struct session *session, const struct ucred *peer, struct request *request)
{
	struct server *server = session->server;
	uint32_t base = request->kind & ~0xffu;
	struct process *process;

	session_step_ways(session);

	/* This may come from a child of vfork(), which is no process to measure yet. */
	if (request->kind == PERCALL_LINK_EXEC)
		return follow_answer(session, server->libraries, peer, request);

	process = process_get(session, peer->pid, peer->uid, server->buffer.header.image);
	if (request->kind == PERCALL_LINK_HELLO)
		return greet(session, process, request);
	for_each_way(session, i, request)
		if (base && ways[i]->requests == base)
			return ways[i]->request(session->states[i], process, request);
	return -EOPNOTSUPP;
}

/*
 * Other users than root may have only as many descriptors in flight as they may have open. In a
 * burst of forks, the earlier children must first get a CPU to take theirs.
 */
static void send_answer(struct server *server, int fd, const struct msghdr *message)
{
	while (sendmsg(fd, message, MSG_NOSIGNAL) < 0) {
		if (errno != ETOOMANYREFS || server->waited_ms == MAX_WAIT_MS)
			return;
		server->waited_ms++;
		g_usleep(1000);
	}
	if (message->msg_controllen)
		server->waited_ms = 0;
}

/* A file that cannot be opened for want of a descriptor looks as if it were gone or unreadable. */
static void check_descriptors(struct session *session)
{
	int lowest_free = fcntl(session->server->listener, F_DUPFD_CLOEXEC, 0);

	if (lowest_free >= 0)
		close(lowest_free);
	if (lowest_free < 0 || lowest_free > getdtablesize() - DESCRIPTORS_FOR_ANSWER)
		session_warn(session, "percall is short of descriptors, which may be why anything "
				      "goes unmeasured; raise 'ulimit -n'");
}

static void answer(struct session *session, int fd, struct request *request)
{
	struct ucred peer = peer_of(fd);
	g_autoptr(GByteArray) bytes = request->answer = g_byte_array_new();
	int32_t result = peer.pid ? dispatch(session, &peer, request) : -ESRCH;
	struct iovec parts[] = { { &result, sizeof(result) }, { bytes->data, bytes->len } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts) };
	union percall_link_control control = {};

	percall_link_put_fds(&message, &control, request->answer_fds, request->nr_answer_fds);
	send_answer(session->server, fd, &message);
	for (unsigned int i = 0; i < request->nr_answer_fds; i++)
		close(request->answer_fds[i]);
}

/* Returns false if the request has not come yet. */
static bool serve(struct session *session, int fd)
{
	struct server *server = session->server;
	union percall_link_control control;
	struct iovec part = { &server->buffer, sizeof(server->buffer) };
	struct msghdr message = {
		.msg_iov = &part,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	ssize_t size = recvmsg(fd, &message, MSG_CMSG_CLOEXEC);
	struct request request = {
		.kind = server->buffer.header.kind,
		.data = server->buffer.data,
	};

	if (size < 0)
		return errno != EAGAIN;
	request.nr_fds = percall_link_get_fds(&message, request.fds);
	if (size >= (ssize_t)sizeof(server->buffer.header) && token_matches(server)) {
		request.size = size - sizeof(server->buffer.header);
		check_descriptors(session);
		answer(session, fd, &request);
	}
	for (unsigned int i = 0; i < request.nr_fds; i++)
		if (request.fds[i] >= 0)
			close(request.fds[i]);
	return true;
}

static void watch(struct session *session, int fd, void (*ready)(struct session *session, int fd))
{
	epoll_ctl(session->server->requests, EPOLL_CTL_ADD, fd,
		  &(struct epoll_event){ .events = EPOLLIN });
	session_on_readable(session, fd, ready);
}

static void hang_up(struct session *session, int fd)
{
	if (!g_queue_remove(&session->server->waiting, GINT_TO_POINTER(fd)))
		g_queue_remove(&session->server->strangers, GINT_TO_POINTER(fd));
	session_unwatch(session, fd);
	close(fd);
}

static void connection_ready(struct session *session, int fd)
{
	deputy_set_busy(true);
	if (serve(session, fd))
		hang_up(session, fd);
	deputy_set_busy(false);
}

static void turn_away(struct session *session, int listener)
{
	struct server *server = session->server;
	int fd;

	close(server->spare);
	fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	if (fd >= 0)
		close(fd);
	server->spare = fcntl(server->listener, F_DUPFD_CLOEXEC, 0);
	session_warn(session, "some processes were not measured: percall ran out of descriptors; "
			      "raise 'ulimit -n'");
}

static void take_connection(struct session *session, int listener)
{
	struct server *server = session->server;
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (fd < 0) {
		if (errno == EMFILE || errno == ENFILE)
			turn_away(session, listener);
		return;
	}
	if (serve(session, fd)) {
		close(fd);
		return;
	}
	watch(session, fd, connection_ready);
	g_queue_push_tail(peer_of(fd).uid == geteuid() ? &server->waiting : &server->strangers,
			  GINT_TO_POINTER(fd));
	if (server->strangers.length > MAX_STRANGERS) {
		fd = GPOINTER_TO_INT(g_queue_peek_head(&server->strangers));
		serve(session, fd);
		hang_up(session, fd);
	}
}

static void listener_ready(struct session *session, int listener)
{
	deputy_set_busy(true);
	take_connection(session, listener);
	deputy_set_busy(false);
}

static int listen_at(struct session *session, const struct sockaddr_un *name, socklen_t size)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return -1;
	/* A burst of forks waits in this queue. The kernel cuts it down to its own limit. */
	if (bind(fd, (const struct sockaddr *)name, size) || listen(fd, INT_MAX)) {
		int err = errno;

		close(fd);
		errno = err;
		return -1;
	}
	watch(session, fd, listener_ready);
	return fd;
}

/* Few programs need this socket, so the session goes on without it if /dev/shm is unwritable. */
static void listen_at_file(struct session *session, uint64_t random)
{
	struct server *server = session->server;
	struct sockaddr_un name = { .sun_family = AF_UNIX };

	g_snprintf(name.sun_path, sizeof(name.sun_path), "/dev/shm/percall-%016lx", random);
	server->file_listener = listen_at(session, &name, sizeof(name));
	if (server->file_listener < 0)
		return;
	server->file = open(name.sun_path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	unlink(name.sun_path);
}

/* Sealed, or one process could shrink it and so crash another. */
static int make_misses(void)
{
	int fd = memfd_create("percall-misses", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd >= 0 && (pwrite(fd, &(struct percall_link_misses){},
			       sizeof(struct percall_link_misses), 0) < 0 ||
			fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))) {
		close(fd);
		return -1;
	}
	return fd;
}

void server_report_misses(struct session *session)
{
	struct percall_link_misses misses = {};

	if (deputy_wakes())
		session_note(session, "percall was stopped, and went on by itself when the program "
				      "had to wait for it.");
	if (!session->server || session->settings.mode == SESSION_SAMPLE ||
	    pread(session->server->misses, &misses, sizeof(misses), 0) < 0)
		return;
	if (misses.no_descriptor)
		session_warn(session, "some processes were not measured: they had no descriptors "
				      "left; raise 'ulimit -n'");
	if (misses.unreachable)
		session_warn(session, "some processes were not measured: a sandbox keeps them from "
				      "reaching percall; 'percall attach' and --mode sample work");
}

bool server_open(struct session *session, GError **error)
{
	struct server *server = session->server = g_new0(struct server, 1);
	g_autofree char *path = NULL;
	struct sockaddr_un name;
	socklen_t size;
	uint64_t random[4];

	server->listener = server->file_listener = server->file = server->spare = -1;
	server->misses = make_misses();
	server->requests = epoll_create1(EPOLL_CLOEXEC);
	server->libraries = follow_libraries(error);
	if (!server->libraries)
		return false;
	if (getentropy(random, sizeof(random)))
		return fail(error, "cannot get random bytes: %s", g_strerror(errno));

	listen_at_file(session, random[3]);
	path = g_strdup_printf("/proc/%d/fd/%d", getpid(), server->file);
	server->variable = g_strdup_printf(PERCALL_LINK_VARIABLE "%016lx%016lx%016lx%08x%*s",
					   random[0], random[1], random[2], geteuid(),
					   (int)sizeof(server->address.path), path);
	g_strdelimit(server->variable, " ", '/');
	memcpy(&server->address, server->variable + strlen(PERCALL_LINK_VARIABLE),
	       sizeof(server->address));

	size = percall_link_socket_name(&server->address, true, &name);
	server->listener = listen_at(session, &name, size);
	if (server->listener < 0)
		return fail(error, "cannot make a socket for the program: %s", g_strerror(errno));
	server->spare = fcntl(server->listener, F_DUPFD_CLOEXEC, 0);
	if (server->requests < 0 || !deputy_start(server->requests))
		session_note(session, "percall could not start its helper process, so the program "
				      "may have to wait while percall is stopped.");
	return true;
}

const char *server_variable(const struct session *session)
{
	return session->server->variable;
}

void server_close(struct session *session)
{
	struct server *server = session->server;

	if (!server)
		return;
	server_report_misses(session);
	while (server->waiting.length)
		hang_up(session, GPOINTER_TO_INT(g_queue_peek_head(&server->waiting)));
	while (server->strangers.length)
		hang_up(session, GPOINTER_TO_INT(g_queue_peek_head(&server->strangers)));
	if (server->listener >= 0)
		hang_up(session, server->listener);
	if (server->file_listener >= 0)
		hang_up(session, server->file_listener);
	if (server->file >= 0)
		close(server->file);
	if (server->misses >= 0)
		close(server->misses);
	if (server->spare >= 0)
		close(server->spare);
	if (server->requests >= 0)
		close(server->requests);
	g_free(server->variable);
	g_free(server->libraries);
	g_clear_pointer(&session->server, g_free);
}

const char *server_libraries(const struct session *session)
{
	return session->server->libraries;
}
