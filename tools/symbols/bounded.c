// SPDX-License-Identifier: MIT
/*
 * Keeps libiberty's demanglers within bounds. They work on the stack, and so refuse names of over
 * 1,024 bytes unless told otherwise. Their time and output can double with every few bytes, since
 * a name may refer back to its own parts.
 */
#include "tools/symbols/bounded.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

#define TEXT_MAX (1 << 20)
#define CPU_MAX_NS 500000000
#define POLL_NS 5000000
#define NS_PER_SECOND 1000000000

/* Within these, any stack will do and the work is brief. Each reference back has an underscore. */
#define SAFE_LENGTH 1024
#define SAFE_REFERENCES 32

#define STACK_LEAST (4UL << 20)
#define STACK_PER_BYTE 1024
#define STACK_PER_COPY 64

struct job {
	demangler *run;
	const char *linkage;
	int options;
	char *text;
	size_t length;
	bool too_long, done;
};

/* It must not allocate, since its thread may be cancelled at any instruction. */
static void keep(const char *text, size_t length, void *data)
{
	struct job *job = data;

	if (length > TEXT_MAX - job->length) {
		__atomic_store_n(&job->too_long, true, __ATOMIC_RELAXED);
		return;
	}
	memcpy(job->text + job->length, text, length);
	job->length += length;
}

static void *work(void *data)
{
	struct job *job = data;

	/* NOLINTNEXTLINE(concurrency-thread-canceltype-asynchronous,cert-pos47-c): it only computes
	 */
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	job->done = job->run(job->linkage, job->options | DMGL_NO_RECURSE_LIMIT, keep, job);
	return NULL;
}

static size_t count_of(const char *text, const char *letters)
{
	size_t count = 0;

	for (; (text = strpbrk(text, letters)); text++)
		count++;
	return count;
}

/* The printer makes room for a copy of each template (I) for each reference type (R or O). */
static size_t stack_for(const char *linkage)
{
	return STACK_LEAST + STACK_PER_BYTE * strlen(linkage) +
	       STACK_PER_COPY * count_of(linkage, "I") * count_of(linkage, "RO");
}

static bool is_overdue(pthread_t thread)
{
	struct timespec used;
	clockid_t clock;

	return !pthread_getcpuclockid(thread, &clock) && !clock_gettime(clock, &used) &&
	       (used.tv_sec || used.tv_nsec > CPU_MAX_NS);
}

static bool has_ended_soon(pthread_t thread)
{
	struct timespec deadline;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += (deadline.tv_nsec + POLL_NS) / NS_PER_SECOND;
	deadline.tv_nsec = (deadline.tv_nsec + POLL_NS) % NS_PER_SECOND;
	return !pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline);
}

static void run_apart(struct job *job)
{
	pthread_attr_t attributes;
	pthread_t thread;
	bool started;
	sigset_t all;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all);
	pthread_attr_setstacksize(&attributes, stack_for(job->linkage));
	started = !pthread_create(&thread, &attributes, work, job);
	pthread_attr_destroy(&attributes);
	while (started && !has_ended_soon(thread)) {
		if (__atomic_load_n(&job->too_long, __ATOMIC_RELAXED) || is_overdue(thread)) {
			pthread_cancel(thread);
			pthread_join(thread, NULL);
			return;
		}
	}
}

bool demangle_bounded(demangler *run, const char *linkage, int options, GString *out)
{
	static char *text;
	struct job job = { .run = run, .linkage = linkage, .options = options };

	job.text = text = text ?: g_malloc(TEXT_MAX);
	if (strlen(linkage) <= SAFE_LENGTH && count_of(linkage, "_") <= SAFE_REFERENCES)
		job.done = run(linkage, options, keep, &job);
	else
		run_apart(&job);
	if (!job.done || job.too_long)
		return false;
	g_string_append_len(out, job.text, job.length);
	return true;
}
