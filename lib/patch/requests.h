/* SPDX-License-Identifier: MIT */
/* What a process under "percall run" and the tool say to each other about probes. */
#ifndef LIB_PATCH_REQUESTS_H
#define LIB_PATCH_REQUESTS_H

#include "lib/link/link.h"
#include "lib/patch/area.h"

/* Modules are dealt with this many at a time. */
#define PATCH_BATCH 8

enum patch_request_kind {
	PATCH_MODULES = PERCALL_LINK_PATCH, /* with a struct patch_request */
	PATCH_WILL_WRITE, /* to this struct patch_range; the result says whether it holds code */
	PATCH_REMAPPED,	  /* this struct patch_range may hold other pages than it did */
};

/* What the tool wants done about a struct patch_request. The process then asks again. */
enum patch_task {
	PATCH_DONE,
	PATCH_MAP_AREAS, /* one for each of the answer's orders */
	PATCH_UNPROTECT, /* make the answer's ranges writable until the next answer has come */
	PATCH_SHOW_MAPS, /* send /proc/self/maps, which the tool may not open, as a descriptor */
};

struct patch_range {
	uint64_t start, end;
};

/**
 * struct patch_request - asks for the modules that are new to be patched
 * @thread:	the one that asks, and waits
 * @done:	the enum patch_task that it has just carried out
 * @areas:	after PATCH_MAP_AREAS, their addresses; 0 for one that found no room
 */
struct patch_request {
	uint32_t thread;
	uint32_t done;
	uint64_t areas[PATCH_BATCH];
};

/* Its size says how many there are. */
union patch_answer {
	struct patch_order orders[PATCH_BATCH];
	struct patch_range ranges[2 * PATCH_BATCH]; /* whole pages, readable and executable */
};

/* How often the loader has begun to unload modules. An attached process can say no more. */
extern uint64_t percall_patch_unloads;

#endif
