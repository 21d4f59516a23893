// SPDX-License-Identifier: MIT
/* Joins the sampler and, where perf is denied, starts a timer for each thread. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/preload/preload.h"
#include "lib/preload/stack.h"
#include "lib/preload/v8.h"
#include "lib/sample/timer.h"

struct start {
	void *(*function)(void *argument);
	void *argument;
};

static uint64_t period_ns; /* 0 unless timers are in use */

PRELOAD_NEXT(pthread_cancel)
PRELOAD_NEXT(sigaction)

static bool timers_run(void)
{
	return period_ns && !percall_sample_stopped();
}

static void arm_this_thread(void)
{
	percall_sample_arm(gettid(), 0, 0, 0, 0, 0);
}

static void start_timers(void)
{
	int saved_errno = errno;

	if (timers_run() &&
	    percall_link_give(PERCALL_LINK_SAMPLE_RING, percall_sample_start(period_ns)))
		arm_this_thread();
	else
		period_ns = 0;
	errno = saved_errno;
}

__attribute__((constructor)) static void join_sampler(int argc, char **argv)
{
	struct percall_link_message answer = { .data = &period_ns, .size = sizeof(period_ns) };
	int saved_errno = errno;

	(void)argc;
	if (percall_link_request(PERCALL_LINK_SAMPLE_PLAN, NULL, &answer) < 0)
		return;
	have_v8_name_code(argv);
	start_timers();
	if (period_ns)
		pthread_atfork(NULL, NULL, start_timers);
	errno = saved_errno;
}

/* The tool must see the libraries that were loaded last while /proc still shows them. */
__attribute__((destructor)) static void flush(void)
{
	if (period_ns)
		percall_link_request(PERCALL_LINK_SAMPLE_FLUSH, NULL, NULL);
}

static void *start_thread(void *data)
{
	struct start start = *(struct start *)data;

	munmap(data, sizeof(start));
	arm_this_thread();
	return start.function(start.argument);
}

PRELOAD_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
				  void *(*function)(void *), void *argument)
{
	struct start *start = MAP_FAILED;
	int err;

	if (timers_run())
		start = mmap(NULL, sizeof(*start), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (start == MAP_FAILED)
		return stack_create_thread(thread, attributes, function, argument, function);
	*start = (struct start){ .function = function, .argument = argument };
	err = stack_create_thread(thread, attributes, start_thread, start, function);
	if (err)
		munmap(start, sizeof(*start));
	return err;
}

/* The first call installs glibc's handler for the signal that we share. */
PRELOAD_EXPORT int pthread_cancel(pthread_t thread)
{
	int err;

	if (!timers_run())
		return next_pthread_cancel()(thread);
	err = next_pthread_cancel()(thread);
	percall_sample_claim();
	return err;
}

/* As spare_alternate_stacks() does for the handlers that were there at the start. */
PRELOAD_EXPORT int sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction guarded;

	if (!timers_run() || !action || !(action->sa_flags & SA_ONSTACK) ||
	    !percall_sample_cramped())
		return next_sigaction()(signal, action, old);
	guarded = *action;
	guarded.sa_mask.__val[0] |= 1UL << (PERCALL_SAMPLE_SIGNAL - 1);
	return next_sigaction()(signal, &guarded, old);
}
