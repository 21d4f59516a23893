// SPDX-License-Identifier: MIT
/*
 * The profiled process's end of the link. It goes through syscall(), because libc's wrappers are
 * cancellation points, and programs and sanitizers interpose them.
 */
#include "lib/link/wire.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NAME_LENGTH (sizeof(PERCALL_LINK_VARIABLE) - 1)

/* A copy, since programs clear their environment or write their title over it. */
static char variable[NAME_LENGTH + sizeof(struct percall_link_address) + 1];
static enum {
	UNKNOWN,
	ABSENT,
	PRESENT
} state;

static bool closed;
static volatile struct percall_link_misses *misses;

/* Once the preload library has hidden the variable, a program's own libpercall.a finds it here. */
extern const char *percall_preload_link __attribute__((weak));

static bool is_variable(const char *entry)
{
	for (size_t i = 0; i < sizeof(variable) - 1; i++)
		if (i < NAME_LENGTH ? entry[i] != PERCALL_LINK_VARIABLE[i] : !entry[i])
			return false;
	return !entry[sizeof(variable) - 1];
}

/* Threads and handlers that race here all write the same bytes. */
__attribute__((constructor(101))) static void find_variable(void)
{
	const char *found = &percall_preload_link ? percall_preload_link : NULL;

	if (state != UNKNOWN || (!found && !environ))
		return;
	for (char **entry = environ; !found && *entry; entry++)
		if (is_variable(*entry))
			found = *entry;
	/* Whoever starts a setuid program must not get to look into it. */
	if (found && getauxval(AT_SECURE))
		found = NULL;
	for (size_t i = 0; found && i < sizeof(variable); i++)
		variable[i] = found[i];
	__atomic_store_n(&state, found ? PRESENT : ABSENT, __ATOMIC_RELEASE);
}

bool percall_link_present(void)
{
	find_variable();
	return __atomic_load_n(&state, __ATOMIC_ACQUIRE) == PRESENT;
}

void percall_link_close(void)
{
	closed = true;
}

bool percall_link_closed(void)
{
	return closed;
}

const char *percall_link_variable(void)
{
	return percall_link_present() ? variable : NULL;
}

/* The kernel draws these bytes at each exec. They seed libc's guards, so only a digest leaves. */
static uint64_t image_id(void)
{
	const unsigned char *bytes = (const unsigned char *)getauxval(AT_RANDOM);
	uint64_t digest = 0;

	for (int i = 0; i < 16; i++)
		digest = (digest ^ bytes[i]) * 0x9e3779b97f4a7c15 + (digest >> 29);
	return digest;
}

/* Once the tool is dead, another user could take its socket's name. */
static bool is_tool(int fd, const struct percall_link_address *address)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	uid_t uid = 0;

	for (size_t i = 0; i < sizeof(address->uid); i++)
		uid = uid * 16 + (address->uid[i] & 0xf) + (address->uid[i] > '9' ? 9 : 0);
	if (syscall(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return false;
	return peer.uid == uid || peer.uid == syscall(SYS_geteuid);
}

static int send_request(int fd, const struct percall_link_address *address, uint32_t kind,
			const struct percall_link_message *request)
{
	struct percall_link_header header = { .image = image_id(), .kind = kind };
	struct iovec parts[2] = { { &header, sizeof(header) } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
	union percall_link_control control = {};

	for (size_t i = 0; i < sizeof(header.token); i++)
		header.token[i] = address->token[i];
	if (request) {
		if (request->size > PERCALL_LINK_MAX_BYTES ||
		    request->nr_fds > PERCALL_LINK_MAX_FDS)
			return -EMSGSIZE;
		parts[1] = (struct iovec){ request->data, request->size };
		percall_link_put_fds(&message, &control, request->fds, request->nr_fds);
	}
	if (TEMP_FAILURE_RETRY(syscall(SYS_sendmsg, fd, &message, MSG_NOSIGNAL)) < 0)
		return errno == EPIPE || errno == ECONNRESET ? -ECONNREFUSED : -errno;
	return 0;
}

static int receive_answer(int fd, struct percall_link_message *answer)
{
	int32_t result = 0;
	struct iovec parts[2] = { { &result, sizeof(result) } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
	union percall_link_control control = {};
	long size;

	if (answer) {
		parts[1] = (struct iovec){ answer->data, answer->size };
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	size = TEMP_FAILURE_RETRY(syscall(SYS_recvmsg, fd, &message, MSG_CMSG_CLOEXEC));
	if (size < (long)sizeof(result))
		return -ECONNREFUSED;
	if (!answer)
		return result;

	answer->size = size - sizeof(result);
	answer->nr_fds = percall_link_get_fds(&message, answer->fds);
	if (!(message.msg_flags & (MSG_CTRUNC | MSG_TRUNC)))
		return result;
	while (answer->nr_fds)
		syscall(SYS_close, answer->fds[--answer->nr_fds]);
	return message.msg_flags & MSG_CTRUNC ? -EMFILE : -EMSGSIZE;
}

static bool reach(int fd, const struct percall_link_address *address, bool abstract)
{
	struct sockaddr_un name;
	socklen_t size = percall_link_socket_name(address, abstract, &name);

	return !TEMP_FAILURE_RETRY(syscall(SYS_connect, fd, &name, size)) && is_tool(fd, address);
}

static int exchange(int fd, uint32_t kind, const struct percall_link_message *request,
		    struct percall_link_message *answer)
{
	const struct percall_link_address *address = (const void *)(variable + NAME_LENGTH);

	if (!reach(fd, address, true) && !reach(fd, address, false))
		return -ECONNREFUSED;
	return send_request(fd, address, kind, request) ?: receive_answer(fd, answer);
}

int percall_link_request(uint32_t kind, const struct percall_link_message *request,
			 struct percall_link_message *answer)
{
	int saved_errno = errno;
	int fd = -1, result = -ECONNREFUSED;

	if (answer)
		answer->nr_fds = 0;
	if (!percall_link_present())
		return -ENOENT;

	if (!closed) {
		fd = syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
		result = fd < 0 ? -errno : exchange(fd, kind, request, answer);
	}
	if (fd >= 0)
		syscall(SYS_close, fd);
	if (misses && (result == -EMFILE || result == -ETOOMANYREFS))
		misses->no_descriptor = 1;
	if (misses && result == -ECONNREFUSED)
		misses->unreachable = 1;
	errno = saved_errno;
	return result;
}

bool percall_link_give(uint32_t kind, int fd)
{
	const struct percall_link_message request = { .fds = { fd }, .nr_fds = 1 };
	bool taken = fd >= 0 && percall_link_request(kind, &request, NULL) >= 0;

	if (fd >= 0)
		syscall(SYS_close, fd);
	return taken;
}

int percall_link_hello(void)
{
	struct percall_link_message answer = {};
	int result = percall_link_request(PERCALL_LINK_HELLO, NULL, &answer);

	if (answer.nr_fds) {
		long page = syscall(SYS_mmap, NULL, sizeof(*misses), PROT_READ | PROT_WRITE,
				    MAP_SHARED, answer.fds[0], 0L);

		misses = page == -1 ? NULL : (void *)page;
		syscall(SYS_close, answer.fds[0]);
	}
	return result;
}

int percall_link_segment(void)
{
	struct percall_link_message answer = {};
	int result = percall_link_request(PERCALL_LINK_SEGMENT, NULL, &answer);

	if (result < 0)
		return result;
	return answer.nr_fds ? answer.fds[0] : -EPROTO;
}
