// SPDX-License-Identifier: MIT
/*
 * Gives the threads of HotSpot and Mono more stack, since probes make frames larger. Both runtimes
 * ask libc where a stack ends, so they use all of it, and their options stay as they are.
 */
#include "lib/preload/stack.h"

#include "lib/agent/agent.h"
#include "lib/preload/preload.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

/*
 * HotSpot's least compiled frame is 16 bytes, and the same method with probes takes about 100 while
 * it is interpreted. Only the pages that are used take memory, but an endless recursion uses all.
 */
#define STACK_FACTOR 8
#define MAX_EXTRA_BYTES (1UL << 30)

/* The kernel lets no stack grow nearer than 256 pages to another mapping. */
#define GAP_PAGES 257

static const struct link_map *mono;

/* The first thread, if its stack has been grown past RLIMIT_STACK. */
static struct {
	pthread_t thread;
	char *low, *high;
} first;

PRELOAD_NEXT(pthread_create)
PRELOAD_NEXT(pthread_getattr_np)

static size_t extra_for(size_t bytes)
{
	return MIN(bytes, MAX_EXTRA_BYTES / (STACK_FACTOR - 1) + 1) * (STACK_FACTOR - 1) &
	       -(size_t)getpagesize();
}

/* Threads that ask at the same time get the same answer. */
static bool tool_wants_more(void)
{
	static int known; /* the answer plus 1 */
	int answer = __atomic_load_n(&known, __ATOMIC_RELAXED), saved_errno = errno;

	if (!answer) {
		answer = 1 + (percall_link_request(AGENT_MORE_STACK, NULL, NULL) > 0);
		__atomic_store_n(&known, answer, __ATOMIC_RELAXED);
	}
	errno = saved_errno;
	return answer - 1;
}

static const struct link_map *module_of(void *address)
{
	struct dl_find_object found;

	return _dl_find_object(address, &found) ? NULL : found.dlfo_link_map;
}

/* Java's main thread is started by the launcher's library, before there is a VM. */
static bool is_runtime(const struct link_map *module)
{
	return module && (module == mono || !strcmp(basename(module->l_name), "libjvm.so") ||
			  !strcmp(basename(module->l_name), "libjli.so"));
}

/* The size of the stack that libc would make; or 0 if the caller brings its own. */
static size_t size_to_make(const pthread_attr_t *attributes)
{
	size_t bytes;
	void *low;

	/* glibc keeps the high end, which is 0 until it is set. */
	if (pthread_attr_getstack(attributes, &low, &bytes) || (uintptr_t)low + bytes ||
	    pthread_attr_getstacksize(attributes, &bytes))
		return 0;
	return bytes;
}

int stack_create_thread(pthread_t *thread, const pthread_attr_t *attributes,
			void *(*function)(void *), void *argument, void *origin)
{
	size_t bytes = attributes && is_runtime(module_of(origin)) ? size_to_make(attributes) : 0;

	if (bytes && tool_wants_more()) {
		/* The copy shares what the original has allocated, so it is not destroyed. */
		pthread_attr_t larger = *attributes;

		if (!pthread_attr_setstacksize(&larger, bytes + extra_for(bytes)) &&
		    !next_pthread_create()(thread, &larger, function, argument))
			return 0;
	}
	return next_pthread_create()(thread, attributes, function, argument);
}

/* Has the kernel map this thread's stack as far down as RLIMIT_STACK allows just now. */
static void map_whole_stack(void)
{
	size_t bytes, gap = (size_t)GAP_PAGES * getpagesize();
	pthread_attr_t attributes;
	void *low;

	if (next_pthread_getattr_np()(pthread_self(), &attributes))
		return;
	/* Where a store would kill, a system call that writes there only fails. */
	if (!pthread_attr_getstack(&attributes, &low, &bytes) && bytes > 2 * gap &&
	    !getrlimit(RLIMIT_STACK, (void *)((char *)low + gap))) {
		first.thread = pthread_self();
		first.low = (char *)low + gap;
		first.high = (char *)low + bytes;
	}
	pthread_attr_destroy(&attributes);
}

/*
 * Mono runs Main() on the process's first stack. That keeps its size once it has grown, so the
 * limit is raised only for a moment, and neither the program nor its children see it changed.
 */
void stack_prepare_mono(void *address)
{
	struct rlimit limit, raised;

	if (!tool_wants_more())
		return;
	mono = module_of(address);
	if (getrlimit(RLIMIT_STACK, &limit) || limit.rlim_cur == limit.rlim_max)
		return;
	raised = limit;
	raised.rlim_cur += MIN(extra_for(limit.rlim_cur), limit.rlim_max - limit.rlim_cur);
	if (setrlimit(RLIMIT_STACK, &raised))
		return;
	map_whole_stack();
	setrlimit(RLIMIT_STACK, &limit);
}

/* libc works the first stack's size out from the limit, and Mono puts its guard pages there. */
PRELOAD_EXPORT int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes)
{
	int err = next_pthread_getattr_np()(thread, attributes);
	size_t bytes;

	if (!err && first.low && pthread_equal(thread, first.thread) &&
	    !pthread_attr_getstacksize(attributes, &bytes) &&
	    bytes < (size_t)(first.high - first.low))
		pthread_attr_setstack(attributes, first.low, first.high - first.low);
	return err;
}
