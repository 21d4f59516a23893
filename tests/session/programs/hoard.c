// SPDX-License-Identifier: MIT
/* Leaves a child that keeps a hundred descriptors in flight for a second. */
#include <sys/socket.h>
#include <unistd.h>

#define COUNT 100

int main(void)
{
	/* The descriptors are all 0. */
	union {
		char room[CMSG_SPACE(COUNT * sizeof(int))];
		struct cmsghdr header;
	} control = {};
	const struct msghdr message = { .msg_control = &control,
					.msg_controllen = sizeof(control) };
	int pair[2];

	control.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(COUNT * sizeof(int)),
					   .cmsg_level = SOL_SOCKET,
					   .cmsg_type = SCM_RIGHTS };
	if (socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) || sendmsg(pair[0], &message, 0) < 0)
		return 1;
	if (!fork())
		sleep(1);
	return 0;
}
