/* SPDX-License-Identifier: MIT */
/* What the tool leaves on a borrowed thread's stack for the stub, and what the stub hands back. */
#ifndef TOOLS_INJECT_STUB_H
#define TOOLS_INJECT_STUB_H

#define ORDER_ARGS 0
#define ORDER_FUNCTION 48
#define ORDER_ON_NULL 56
#define ORDER_ERRNO_LOCATION 64
#define ORDER_MAILBOX 72
#define ORDER_TICKET 80
#define ORDER_STACK_BYTES 88
#define ORDER_XSAVE_MASK 96
#define ORDER_SIGNALS 104
#define ORDER_RESUME 632
#define ORDER_BYTES 656

#define MAILBOX_RESULT 0
#define MAILBOX_EXCUSE 8
#define MAILBOX_ERRNO 16
#define MAILBOX_TICKET 24

#define RED_ZONE_BYTES 128

/* What marks a struct way_back. Bit 1 is always set, and in user mode so is the interrupt flag. */
#define USER_FLAGS 0x202
#define USER_CS 0x33

#ifndef __ASSEMBLER__
#include "tools/inject/call.h"

#include <stddef.h>

/**
 * struct order - lies just below the red zone
 * @stack_bytes: the size of a stack to make for the call, or 0 to stay on the thread's own
 * @xsave_mask:	0 on a CPU without XSAVE
 * @signals:	those to block; the stub keeps the thread's own mask here meanwhile
 * @back:	whoever patches the code meanwhile may change its pc
 */
struct order {
	uint64_t args[6];
	uint64_t function;
	uint64_t on_null;
	uint64_t errno_location;
	uint64_t mailbox;
	uint64_t ticket;
	uint64_t stack_bytes;
	uint64_t xsave_mask;
	uint64_t signals;
	char text[CALL_TEXT_BYTES];
	struct way_back back;
};

_Static_assert(offsetof(struct order, signals) == ORDER_SIGNALS, "the stub uses offsets");
_Static_assert(offsetof(struct order, back.pc) == ORDER_RESUME, "the stub uses offsets");
_Static_assert(sizeof(struct order) == ORDER_BYTES, "the stub uses offsets");

/* The ticket is written last. */
struct mailbox {
	uint64_t result;
	uint64_t excuse;
	uint64_t err;
	uint64_t ticket;
};

extern const char inject_stub[], inject_stub_end[];
#endif

#endif
