/* SPDX-License-Identifier: MIT */
/*
 * What the tool leaves for the stub, and what the stub hands back. The stub lies at the end of a
 * page of code. The order is right below it, and below that is the text, if there is one.
 */
#ifndef TOOLS_INJECT_STUB_H
#define TOOLS_INJECT_STUB_H

#define ORDER_TICKET 0
#define ORDER_BYTES 8
#define ORDER_ARGS 16
#define ORDER_FUNCTION 64
#define ORDER_ON_NULL 72
#define ORDER_ERRNO_LOCATION 80
#define ORDER_MAILBOX 88
#define ORDER_XSAVE_MASK 96
#define ORDER_SIZE 104

#define MAILBOX_RESULT 0
#define MAILBOX_EXCUSE 8
#define MAILBOX_ERRNO 16
#define MAILBOX_TICKET 24

#define RED_ZONE_BYTES 128

/* Offsets in struct loan. */
#define LOAN_WORD 88
#define LOAN_PC 104
#define LOAN_SIZE 128

/* What marks a struct way_back. Bit 1 is always set, and in user mode so is the interrupt flag. */
#define USER_FLAGS 0x202
#define USER_CS 0x33

#ifndef __ASSEMBLER__
#include "tools/inject/call.h"

#include <assert.h>
#include <stddef.h>

/**
 * struct order - the call to make
 * @ticket:	is written first. A thread that finds another one than its own came too late.
 * @bytes:	of the text and the order together
 * @xsave_mask:	0 on a CPU without XSAVE
 */
struct order {
	uint64_t ticket;
	uint64_t bytes;
	uint64_t args[6];
	uint64_t function;
	uint64_t on_null;
	uint64_t errno_location;
	uint64_t mailbox;
	uint64_t xsave_mask;
};

/**
 * struct loan - all that is kept on the thread's own stack, just below the red zone
 * @saved:	the registers that the stub needs to get a stack of its own
 * @word:	the ticket at first, and then the thread's signal mask
 * @back:	whoever patches the code meanwhile may change its pc
 */
struct loan {
	uint64_t saved[11];
	uint64_t word;
	struct way_back back;
};

static_assert(offsetof(struct order, function) == ORDER_FUNCTION, "the stub uses offsets");
static_assert(sizeof(struct order) == ORDER_SIZE, "the stub uses offsets");
static_assert(offsetof(struct loan, word) == LOAN_WORD, "the stub uses offsets");
static_assert(offsetof(struct loan, back.pc) == LOAN_PC, "the stub uses offsets");
static_assert(sizeof(struct loan) == LOAN_SIZE, "the stub uses offsets");

/* The ticket is written last. Its complement says that no stack could be had. */
struct mailbox {
	uint64_t result;
	uint64_t excuse;
	uint64_t err;
	uint64_t ticket;
};

extern const char inject_stub[], inject_stub_end[];
#endif

#endif
