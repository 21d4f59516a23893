/* SPDX-License-Identifier: MIT */
/* All that is worked out once for each sampled address in a binary. */
#ifndef TOOLS_UNWIND_SITE_H
#define TOOLS_UNWIND_SITE_H

#include "tools/unwind/cfi.h"

enum site_kind {
	SITE_TABLE,	  /* has a rule */
	SITE_GO,	  /* has a frame size */
	SITE_SIGRETURN,	  /* lies on a signal context */
	SITE_OTHER_STACK, /* has left its caller's stack, but keeps a frame pointer into it */
	SITE_ROOT,
	SITE_UNDESCRIBED,
};

/**
 * struct site - an address at which a sample found a function running, or waiting for a call
 * @address:	in the file; for a call, that of its last byte
 * @symbol:	the function that it is in, or NULL
 * @asked:	the latest callee that site_may_call() was asked about, with its @answer
 * @functions:	innermost first; all but the last are inlined
 */
struct site {
	struct binary *binary;
	uint64_t address;
	const struct symbol *symbol, *asked;
	bool is_call, answer;
	enum site_kind kind;
	struct cfi_rule *rule;
	uint32_t frame_size;
	uint32_t count;
	uint32_t functions[];
};

GHashTable *sites_new(void);

/* @pc is a file address, and a return address if @is_call. Functions are entered into @names. */
struct site *site_at(GHashTable *sites, struct profile *names, struct binary *binary, uint64_t pc,
		     bool is_call);

/* False if the code shows that a call at @site cannot have led to the function of @callee. */
bool site_may_call(struct site *site, const struct site *callee);

#endif
