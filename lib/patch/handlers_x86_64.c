// SPDX-License-Identifier: MIT
#include "lib/patch/handlers.h"
#include "lib/counter/sys.h"
#include "lib/patch/internal.h"
#include "lib/record/own_stack.h"
#include "lib/record/process.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

uintptr_t percall_handlers[HANDLERS];

/* @asked says that the program's calls of rt_sigaction() do come by here. */
static bool standing, asked;

/* Once the kernel has been given an entry, it may hand it back at any time. */
static bool any_entries(void)
{
	return __atomic_load_n(percall_handlers, __ATOMIC_RELAXED);
}

static long set_action(int signal, const void *action, struct kernel_action *old)
{
	return percall_syscall(SYS_rt_sigaction, signal, action, old, sizeof(old->mask));
}

static uintptr_t handler_for(uintptr_t entry)
{
	uintptr_t index = (entry - (uintptr_t)percall_handler_entries) / HANDLER_ENTRY_BYTES;

	return index < HANDLERS ? percall_handlers[index] : entry;
}

static uintptr_t entry_for(uintptr_t handler)
{
	if (handler == (uintptr_t)SIG_DFL || handler == (uintptr_t)SIG_IGN || is_own_code(handler))
		return handler;
	for (int i = 0; i < HANDLERS; i++) {
		uintptr_t known = 0;

		if (__atomic_compare_exchange_n(&percall_handlers[i], &known, handler, false,
						__ATOMIC_RELEASE, __ATOMIC_ACQUIRE) ||
		    known == handler)
			return (uintptr_t)percall_handler_entries[i];
	}
	/* This one may now interrupt any probe. */
	percall_own_stack_enable(false);
	return handler;
}

/* The kernel reads the action before it rejects signal 0. */
static bool can_read(const struct kernel_action *action)
{
	return !percall_process_confined && set_action(0, action, NULL) == -EINVAL;
}

bool percall_handlers_set(int signal, const struct kernel_action *action, struct kernel_action *old,
			  bool readable, long *result)
{
	struct kernel_action ours;

	asked = true;
	if (action && standing && (readable || can_read(action))) {
		ours = *action;
		ours.handler = entry_for(action->handler);
		action = &ours;
	}
	if (!any_entries())
		return false;
	*result = set_action(signal, action, old);
	if (!*result && old)
		old->handler = handler_for(old->handler);
	return true;
}

static bool is_same(const struct kernel_action *a, const struct kernel_action *b)
{
	return a->handler == b->handler && a->flags == b->flags && a->mask == b->mask;
}

/* If another thread sets the action meanwhile, that is the one that has to hold. */
static void replace_handler(int signal, uintptr_t (*replacement)(uintptr_t))
{
	struct kernel_action wanted, installed, found;

	if (set_action(signal, NULL, &installed) ||
	    replacement(installed.handler) == installed.handler)
		return;
	for (wanted = installed;; installed = wanted, wanted = found) {
		wanted.handler = replacement(wanted.handler);
		if (set_action(signal, &wanted, &found) || is_same(&found, &installed))
			return;
	}
}

static bool libc_has_probes(void)
{
	int saved_errno = errno;

	asked = false;
	syscall(SYS_rt_sigaction, SIGKILL, NULL, NULL, sizeof(uint64_t));
	errno = saved_errno;
	return __atomic_load_n(&asked, __ATOMIC_RELAXED);
}

void percall_patch_signals(enum patch_signals state)
{
	if (percall_process_confined)
		return;
	standing = !has_shadow_stack() && (state == PATCH_SIGNALS_EARLY ||
					   (state == PATCH_SIGNALS_ON && libc_has_probes()));
	if (!standing)
		percall_own_stack_enable(false);
	for (int signal = 1; signal < NSIG && (standing || any_entries()); signal++)
		replace_handler(signal, standing ? entry_for : handler_for);
	if (standing && !percall_handlers[HANDLERS - 1])
		percall_own_stack_enable(true);
}
