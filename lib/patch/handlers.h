/* SPDX-License-Identifier: MIT */
/*
 * The program's signal handlers, with percall standing before them:
 *
 *	handlers_x86_64.c	gives the kernel an entry of percall's in place of each handler
 *	entries_x86_64.S	is those entries, and the way back from a handler
 *	signal_x86_64.c		prepares the signal's frame for the handler
 *	interrupt_x86_64.c	turns the state of an interrupted probe into the program's
 *
 * The flags and masks of a handler stay as they are, so the kernel delivers each signal just as it
 * would have.
 */
#ifndef LIB_PATCH_HANDLERS_H
#define LIB_PATCH_HANDLERS_H

/* So many different functions can be handlers. An entry stands for the same one for good. */
#define HANDLERS 256
#define HANDLER_ENTRY_BYTES 16

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stdint.h>

/* What rt_sigaction() takes, which is not libc's struct sigaction. */
struct kernel_action {
	uintptr_t handler;
	unsigned long flags;
	uintptr_t restorer;
	uint64_t mask;
};

#pragma GCC visibility push(hidden)

extern uintptr_t percall_handlers[HANDLERS];
extern const char percall_handler_entries[HANDLERS][HANDLER_ENTRY_BYTES];

/*
 * Makes the program's call of rt_sigaction(), and returns true with its *@result; or returns false
 * to have the program make it. @readable says that @action cannot be a bad pointer.
 */
bool percall_handlers_set(int signal, const struct kernel_action *action, struct kernel_action *old,
			  bool readable, long *result);

#pragma GCC visibility pop

#endif
#endif
