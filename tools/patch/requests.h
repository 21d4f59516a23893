/* SPDX-License-Identifier: MIT */
/* The tool's end of lib/patch/requests.h. */
#ifndef TOOLS_PATCH_REQUESTS_H
#define TOOLS_PATCH_REQUESTS_H

#include "tools/patch/target.h"

/* Returns the request's result, or -errno. */
int requests_answer(struct target *target, struct request *request);

#endif
