// SPDX-License-Identifier: MIT
/*
 * Notices a managed runtime as it starts, and loads its agent. Nothing goes through options or
 * variables, which the runtime would announce on stderr and the program could see.
 */
#include "lib/agent/agent.h"
#include "lib/preload/preload.h"
#include "lib/preload/stack.h"
#include "lib/sample/timer.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Bound only in a program that holds Mono. */
extern void *mono_profiler_create(void *state) __attribute__((weak, visibility("default")));

PRELOAD_EXPORT void *JVM_FindClassFromBootLoader(void *env, const char *name);

static enum agent_job job;
static typeof(percall_agent_start) *start;

static void say_goodbye(void)
{
	percall_link_request(PERCALL_LINK_SAMPLE_FLUSH, NULL, NULL);
}

static void load_agent(enum agent_request found)
{
	char path[PATH_MAX] = "";
	struct percall_link_message message = { .data = path, .size = sizeof(path) - 1 };
	int result = percall_link_request(found, NULL, &message);
	void *agent;

	if (result <= AGENT_NO_JOB)
		return;
	job = result;
	atexit(say_goodbye);
	if (!*path)
		return;
	agent = dlopen(path, RTLD_NOW);
	start = agent ? dlsym(agent, AGENT_START) : NULL;
	if (start)
		return;
	message = (struct percall_link_message){ .data = dlerror() };
	message.size = message.data ? strlen(message.data) : 0;
	percall_link_request(AGENT_FAILED, &message, NULL);
}

__attribute__((constructor)) static void find_mono(void)
{
	if (!mono_profiler_create)
		return;
	load_agent(AGENT_FOUND_MONO);
	if (!start)
		return;
	stack_prepare_mono(mono_profiler_create);
	start(job);
}

/*
 * Whoever makes a JVM, this is called before the program's first class is loaded, and after the VM
 * is ready for agents. It may be called earlier too. libjvm need not be in the global scope.
 */
void *JVM_FindClassFromBootLoader(void *env, const char *name)
{
	static typeof(JVM_FindClassFromBootLoader) *next;
	typeof(start) agent;

	if (!next) {
		next = dlsym(dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD) ?: RTLD_NEXT, __func__);
		load_agent(AGENT_FOUND_JVM);
	}
	agent = start ? __atomic_exchange_n(&start, NULL, __ATOMIC_ACQUIRE) : NULL;
	if (agent && !agent(job))
		__atomic_store_n(&start, agent, __ATOMIC_RELEASE);
	return next ? next(env, name) : NULL;
}
