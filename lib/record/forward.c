// SPDX-License-Identifier: MIT
#include "lib/record/forward.h"
#include "lib/link/link.h"
#include "lib/record/samples.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

const struct record_forward *percall_forward;

/* The other copy may run its inline probes on this recorder, but nothing more. */
static struct record_hot *hand_back(void)
{
	struct record_thread *thread = percall_thread_current();

	if (thread)
		thread->way = NULL;
	return percall_record_hot;
}

static struct record_hot *take_enter(struct record_way *way, uintptr_t key, uintptr_t sp,
				     uintptr_t probe, uintptr_t caller)
{
	percall_record_enter(way, key, sp, probe, caller);
	return hand_back();
}

static struct record_hot *take_exit(struct record_way *way, uintptr_t key, uintptr_t sp,
				    uint64_t timer)
{
	percall_record_exit(way, key, sp, timer);
	return hand_back();
}

static struct record_hot *take_end(struct record_way *way, const struct percall_site *site,
				   uintptr_t sp)
{
	percall_record_end(way, site, sp);
	return hand_back();
}

static const struct record_forward own = {
	.release = PERCALL_VERSION,
	.enter = take_enter,
	.exit = take_exit,
	.end = take_end,
	.probe_range = percall_record_probe_range,
};

extern const struct record_forward percall_record_forward __attribute__((alias("own")));

bool percall_forward_start(void)
{
	const struct record_forward *shared;

	if (percall_is_shared || !percall_link_present() || !getauxval(AT_BASE))
		return false;
	/* Only the shared library gives its symbols versions. */
	shared = dlvsym(RTLD_NEXT, "percall_record_forward", "PERCALL_PRIVATE");
	if (!shared && dlerror())
		shared = dlvsym(RTLD_DEFAULT, "percall_record_forward", "PERCALL_PRIVATE");
	if (!shared)
		dlerror();
	if (!shared || shared == &own || strcmp(shared->release, own.release) != 0)
		return false;
	shared->probe_range((uintptr_t)__start_percall_probes, (uintptr_t)__stop_percall_probes);
	percall_forward = shared;
	return true;
}
