// SPDX-License-Identifier: MIT
#include "tools/util/limits.h"

#include <glib.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#define STACK_BYTES (8 << 20)

/* The clock that the kernel holds against RLIMIT_CPU: CPUCLOCK_PROF of the calling process. */
#define CHARGED_CPU_CLOCK (-8)
#define CPU_SHARE_TO_MEASURE 0.7
#define CPU_RESERVE_NS 150000000

static struct limit {
	int resource;
	char option;
	unsigned int unit; /* of bash's ulimit */
	struct rlimit original;
} limits[] = {
	{ .resource = RLIMIT_AS, .option = 'v', .unit = 1024 },
	{ .resource = RLIMIT_DATA, .option = 'd', .unit = 1024 },
	{ .resource = RLIMIT_STACK, .option = 's', .unit = 1024 },
	{ .resource = RLIMIT_FSIZE, .option = 'f', .unit = 1024 },
	{ .resource = RLIMIT_NOFILE, .option = 'n', .unit = 1 },
	{ .resource = RLIMIT_CPU, .option = 't', .unit = 1 },
};

static const struct limit *limit_on(int resource)
{
	const struct limit *limit = limits;

	while (limit->resource != resource)
		limit++;
	return limit;
}

bool limits_is_tight(int resource)
{
	rlim_t hard = limit_on(resource)->original.rlim_max;

	return resource == RLIMIT_STACK ? hard < STACK_BYTES : hard != RLIM_INFINITY;
}

static void restore(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
		setrlimit(limits[i].resource, &limits[i].original);
}

/* Unlike SIG_IGN, a handler does not pass to a program that the tool starts. */
static void let_write_fail(int)
{
}

/* glibc would size each thread's stack by "ulimit -s", be that tiny or vast. */
static void size_thread_stacks(void)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_setattr_default_np(&attributes);
	pthread_attr_destroy(&attributes);
}

void limits_raise(void)
{
	struct sigaction action;

	for (struct limit *limit = limits; limit < limits + G_N_ELEMENTS(limits); limit++) {
		struct rlimit raised;

		getrlimit(limit->resource, &limit->original);
		raised = limit->original;
		if (limit->resource != RLIMIT_STACK)
			raised.rlim_cur = raised.rlim_max;
		else if (raised.rlim_cur < STACK_BYTES)
			raised.rlim_cur = MIN(raised.rlim_max, STACK_BYTES);
		setrlimit(limit->resource, &raised);
	}
	pthread_atfork(NULL, NULL, restore);
	size_thread_stacks();

	/* Each further arena reserves 64 MiB of addresses. */
	if (limits_is_tight(RLIMIT_AS))
		mallopt(M_ARENA_MAX, 1);
	if (!sigaction(SIGXFSZ, NULL, &action) && action.sa_handler == SIG_DFL)
		signal(SIGXFSZ, let_write_fail);
}

/* Names those of the @count @resources that are tight. */
static char *describe(const int *resources, size_t count)
{
	GString *text = g_string_new("ulimit");

	for (size_t i = 0; i < count; i++) {
		const struct limit *limit = limit_on(resources[i]);

		if (limits_is_tight(limit->resource))
			g_string_append_printf(text, " -%c %lu", limit->option,
					       limit->original.rlim_max / limit->unit);
	}
	return g_string_free(text, !strchr(text->str, '-'));
}

char *limits_behind(int err)
{
	if (err == ENOMEM)
		return describe((int[]){ RLIMIT_AS, RLIMIT_DATA }, 2);
	if (err == EFBIG || err == EMFILE)
		return describe((int[]){ err == EFBIG ? RLIMIT_FSIZE : RLIMIT_NOFILE }, 1);
	return NULL;
}

char *limits_behind_signal(int signal)
{
	if (signal == SIGXCPU)
		return describe((int[]){ RLIMIT_CPU }, 1);
	if (signal == SIGSEGV)
		return describe((int[]){ RLIMIT_AS, RLIMIT_DATA, RLIMIT_STACK }, 3);
	return limits_behind(ENOMEM);
}

char *limits_denying(size_t bytes)
{
	g_autofree char *tight = limits_behind(ENOMEM);
	void *room;

	if (!tight)
		return NULL;
	room = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (room == MAP_FAILED)
		return g_steal_pointer(&tight);
	munmap(room, bytes);
	return NULL;
}

bool limits_cpu_is_running_out(void)
{
	struct timespec used;

	return limits_is_tight(RLIMIT_CPU) && !clock_gettime(CHARGED_CPU_CLOCK, &used) &&
	       used.tv_sec + used.tv_nsec / 1e9 >
		       CPU_SHARE_TO_MEASURE * limit_on(RLIMIT_CPU)->original.rlim_max;
}

void limits_warn_before_cpu_kill(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGXCPU };
	struct itimerspec when = { .it_value = { limit_on(RLIMIT_CPU)->original.rlim_max - 1,
						 1000000000 - CPU_RESERVE_NS } };
	timer_t timer;

	if (limits_is_tight(RLIMIT_CPU) && !timer_create(CHARGED_CPU_CLOCK, &event, &timer))
		timer_settime(timer, TIMER_ABSTIME, &when, NULL);
}
