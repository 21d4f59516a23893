/* SPDX-License-Identifier: MIT */
/* What the two ends of the link agree on. */
#ifndef LIB_LINK_WIRE_H
#define LIB_LINK_WIRE_H

#include "lib/link/link.h"

#include <sys/socket.h>
#include <sys/un.h>

#define PERCALL_LINK_VARIABLE "PERCALL_LINK="

/**
 * struct percall_link_address - the value of the variable; nothing in it ends with a NUL
 * @name:	of an abstract socket, which is still in reach after chroot() or setuid()
 * @token:	anyone can list that name; only the profiled processes know this
 * @uid:	the tool's, in hex
 * @path:	of a second socket, for a process in another network namespace. Its file is deleted
 *		and held open, so this is /proc/PID/fd/N, with slashes in front.
 */
struct percall_link_address {
	char name[16];
	char token[32];
	char uid[8];
	char path[24];
};

/* Starts each request. An answer starts with an int32_t result instead. */
struct percall_link_header {
	char token[32];
	uint64_t image; /* changes with each exec, and not with fork */
	uint32_t kind;
	uint32_t unused;
};

/* The result of PERCALL_LINK_HELLO for the process that the tool started itself. */
#define PERCALL_HELLO_LAUNCHED 1

/* Shared by all who said hello, and by their forks: why a request did not get through. */
struct percall_link_misses {
	uint8_t no_descriptor;
	uint8_t unreachable;
};

/* PERCALL_LINK_EXEC comes with these flags, then the program's name; and with its descriptor. */
#define PERCALL_EXEC_CANNOT_LOAD 1u /* percall's libraries are out of the caller's reach */

/* Its result says what to pass on. With PRELOAD, the answer is a colon-separated list. */
enum percall_follow {
	PERCALL_FOLLOW_NOT,
	PERCALL_FOLLOW_LINK,
	PERCALL_FOLLOW_PRELOAD
};

union percall_link_control {
	struct cmsghdr header;
	char room[CMSG_SPACE(PERCALL_LINK_MAX_FDS * sizeof(int))];
};

static inline socklen_t percall_link_socket_name(const struct percall_link_address *address,
						 bool abstract, struct sockaddr_un *name)
{
	static const char prefix[] = "\0percall-";
	char *at = name->sun_path;

	name->sun_family = AF_UNIX;
	for (size_t i = 0; abstract && i < sizeof(prefix) - 1; i++)
		*at++ = prefix[i];
	for (size_t i = 0; i < (abstract ? sizeof(address->name) : sizeof(address->path)); i++)
		*at++ = abstract ? address->name[i] : address->path[i];
	return at - (char *)name;
}

static inline void percall_link_put_fds(struct msghdr *message, union percall_link_control *control,
					const int *fds, unsigned int count)
{
	if (!count)
		return;
	control->header.cmsg_level = SOL_SOCKET;
	control->header.cmsg_type = SCM_RIGHTS;
	control->header.cmsg_len = CMSG_LEN(count * sizeof(int));
	for (unsigned int i = 0; i < count; i++)
		__builtin_memcpy(CMSG_DATA(&control->header) + i * sizeof(int), &fds[i],
				 sizeof(int));
	message->msg_control = control;
	message->msg_controllen = CMSG_SPACE(count * sizeof(int));
}

/* Returns how many descriptors came with a received @message. */
static inline unsigned int percall_link_get_fds(const struct msghdr *message, int *fds)
{
	const struct cmsghdr *header = CMSG_FIRSTHDR(message);
	unsigned int count;

	if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
		return 0;
	count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
	for (unsigned int i = 0; i < count; i++)
		__builtin_memcpy(&fds[i], CMSG_DATA(header) + i * sizeof(int), sizeof(int));
	return count;
}

/* Makes that request, and maps the struct percall_link_misses that comes with the answer. */
int percall_link_hello(void);

/* From now on requests fail as if the tool were out of reach, with no system call. */
void percall_link_close(void);
bool percall_link_closed(void);

/* The variable as "NAME=value", or NULL when not under "percall run". */
const char *percall_link_variable(void);

#endif
