// SPDX-License-Identifier: MIT
/* Tells the tool of new modules, and does for it what only the process itself can. */
#include "lib/link/wire.h"
#include "lib/patch/requests.h"
#include "lib/record/record.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

uint64_t percall_patch_unloads;

/* @size is that of @answer. */
struct dialogue {
	struct patch_request request;
	union patch_answer answer;
	size_t size;
};

/* Sends @fd along, unless it is -1. This and the next three return the next enum patch_task. */
static int ask(struct dialogue *dialogue, int fd)
{
	const struct percall_link_message sent = { .data = &dialogue->request,
						   .size = sizeof(dialogue->request),
						   .fds = { fd },
						   .nr_fds = fd >= 0 };
	struct percall_link_message received = { .data = &dialogue->answer,
						 .size = sizeof(dialogue->answer) };
	int task = percall_link_request(PATCH_MODULES, &sent, &received);

	dialogue->size = received.size;
	return task;
}

static int map_areas(struct dialogue *dialogue)
{
	for (size_t i = 0; i < dialogue->size / sizeof(struct patch_order); i++) {
		const struct patch_order *order = &dialogue->answer.orders[i];

		dialogue->request.areas[i] =
			percall_patch_reserve(order->identity, order->module_start,
					      order->module_end, order->code_end, order->nr_rows);
	}
	return ask(dialogue, -1);
}

static void protect(const struct patch_range *ranges, size_t count, long extra)
{
	for (size_t i = 0; i < count; i++)
		syscall(SYS_mprotect, ranges[i].start, ranges[i].end - ranges[i].start,
			PROT_READ | PROT_EXEC | extra);
}

/* If the kernel refuses, the tool finds out when it writes. */
static int unprotect(struct dialogue *dialogue)
{
	const union patch_answer open = dialogue->answer;
	size_t count = dialogue->size / sizeof(struct patch_range);
	int task;

	protect(open.ranges, count, PROT_WRITE);
	task = ask(dialogue, -1);
	protect(open.ranges, count, 0);
	return task;
}

static int show_maps(struct dialogue *dialogue)
{
	int fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
	int task = ask(dialogue, fd);

	if (fd >= 0)
		syscall(SYS_close, fd);
	return task;
}

void percall_patch_modules(void)
{
	struct dialogue dialogue = {};
	int saved_errno = errno;

	percall_patch_unloads += _r_debug.r_state == RT_DELETE;
	/* This must come before another module can take the place of one that has gone. */
	percall_record_unloaded();
	if (percall_link_present() && !percall_link_closed())
		dialogue.request.thread = syscall(SYS_gettid);
	for (int task = ask(&dialogue, -1); task > PATCH_DONE;) {
		dialogue.request.done = task;
		if (task == PATCH_MAP_AREAS)
			task = map_areas(&dialogue);
		else if (task == PATCH_UNPROTECT)
			task = unprotect(&dialogue);
		else
			task = show_maps(&dialogue);
	}
	errno = saved_errno;
}
