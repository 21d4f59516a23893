/* SPDX-License-Identifier: MIT */
/* How the agents for managed runtimes and the tool talk to each other. */
#ifndef LIB_AGENT_AGENT_H
#define LIB_AGENT_AGENT_H

#include "lib/link/link.h"

#define AGENT_EXPORT __attribute__((visibility("default")))

#define AGENT_JVM_FILE "libpercall-jvm.so"
#define AGENT_MONO_FILE "libpercall-mono.so"

enum agent_request {
	/*
	 * A runtime is starting. The result is an enum agent_job, and the answer its agent's path.
	 */
	AGENT_FOUND_JVM = PERCALL_LINK_RUNTIME,
	AGENT_FOUND_MONO,
	AGENT_FAILED, /* the agent could not be loaded, for the reason sent */
	AGENT_BOARD,  /* fill in the board whose descriptor is sent */
	/* The result is 1 if the runtime's threads are to have larger stacks. */
	AGENT_MORE_STACK,
};

enum agent_job {
	AGENT_NO_JOB,
	AGENT_SAMPLES, /* help with samples; HotSpot needs no agent for that */
	AGENT_PROBES,
};

/* Every agent's entry point under "percall run". False: not yet, call again later. */
#define AGENT_START "percall_agent_start"
AGENT_EXPORT bool percall_agent_start(enum agent_job job);

/*
 * For a running JVM. Returns at once, with the descriptor of the board or -errno; a thread of the
 * agent's does the rest once it is asked. -EAGAIN: it is still undoing an earlier visit.
 */
#define AGENT_ATTACH "percall_agent_attach"
AGENT_EXPORT int percall_agent_attach(void);

/* The first byte of a rule. Its two strings are globs for a name and a module, or... */
#define RULE_ONLY '+'
#define RULE_SKIP '-'
/* ...one method's name and signature. The last such rule overrides all others. */
#define RULE_ON '1'
#define RULE_OFF '0'

/* How much of a thread's name the kernel keeps. */
#define KERNEL_NAME_BYTES 15

#define BOARD_LIST_BYTES (1U << 20)

/* Strings, each ended by a 0. Its one writer only ever appends. */
struct board_list {
	uint32_t bytes;
	char text[BOARD_LIST_BYTES];
};

/**
 * struct agent_board - memory that an agent shares with the tool
 * @asked:	a futex that the tool counts up when it has added rules
 * @done:	the value of @asked that the agent has acted on
 * @left:	recording stopped, so the agent is taking its probes out and has given up this board
 * @rules:	from the tool: pairs, of which the first starts with RULE_*
 * @skipped:	from the agent: the name, signature and module of a method, and why it has no
 *		probes; or "" if it is only an example of what a glob matched
 * @threads:	from the agent: the id of a thread, in decimal, and a long name that it was given
 * @trouble:	from the agent: why there are no probes at all
 */
struct agent_board {
	uint32_t asked, done, left;
	char trouble[256];
	struct board_list rules, skipped, threads;
};

/* Appends all of @strings, or none if they do not fit. */
static inline bool board_append(struct board_list *list, const char *const *strings, size_t count)
{
	size_t used = __atomic_load_n(&list->bytes, __ATOMIC_RELAXED);

	for (size_t i = 0; i < count; i++) {
		size_t size = __builtin_strlen(strings[i]) + 1;

		if (used + size > BOARD_LIST_BYTES)
			return false;
		__builtin_memcpy(list->text + used, strings[i], size);
		used += size;
	}
	__atomic_store_n(&list->bytes, used, __ATOMIC_RELEASE);
	return true;
}

#endif
