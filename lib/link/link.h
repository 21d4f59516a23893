/* SPDX-License-Identifier: MIT */
/*
 * How a process under "percall run" asks the tool for something.
 *
 * Each request is one short-lived connection, so the program never finds a descriptor of ours. The
 * calls are async-signal-safe: no allocation, locks or cancellation points, about 500 bytes of
 * stack, general registers only, and errno is left alone. They wait for as long as the tool takes
 * to answer, and never once it is dead.
 */
#ifndef LIB_LINK_LINK_H
#define LIB_LINK_LINK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PERCALL_LINK_MAX_FDS 8
#define PERCALL_LINK_MAX_BYTES 65536

/* The high byte says who answers; each way in numbers its own requests from its base. */
enum percall_link_kind {
	PERCALL_LINK_HELLO = 0x000, /* the preload library is loaded, and main() has yet to run */
	PERCALL_LINK_EXEC,	    /* what to preload into the program that is about to start */
	PERCALL_LINK_SEGMENT = 0x100,
	PERCALL_LINK_PATCH = 0x200,
	PERCALL_LINK_SAMPLE = 0x300,
	PERCALL_LINK_RUNTIME = 0x400,
};

/**
 * struct percall_link_message - a request or its answer
 * @data:	the bytes to send, or room for those to receive
 * @size:	how many; for an answer, the room going in and the bytes received coming out
 * @fds:	descriptors; those received are close-on-exec, and the caller's to close
 * @nr_fds:	how many
 */
struct percall_link_message {
	void *data;
	size_t size;
	int fds[PERCALL_LINK_MAX_FDS];
	unsigned int nr_fds;
};

/**
 * percall_link_request() - send @request and wait for @answer; either may be NULL
 *
 * Return: the tool's result (0 or more, or -errno); -ENOENT when not under "percall run";
 * -ECONNREFUSED when the tool is gone or out of reach; -EMFILE when no descriptor is free.
 */
int percall_link_request(uint32_t kind, const struct percall_link_message *request,
			 struct percall_link_message *answer);

/* Sends @fd, and closes it. Returns whether it was taken; it may be -1, and then it is not. */
bool percall_link_give(uint32_t kind, int fd);

/* A new segment for this process, as a descriptor for the caller to map and close; or -errno. */
int percall_link_segment(void);

/* Whether this process was started under "percall run". Makes no system call. */
bool percall_link_present(void);

#endif
