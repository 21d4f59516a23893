/* SPDX-License-Identifier: MIT */
/* Keeps a JVM within --overhead, by taking the probes out of the methods that are called most. */
#ifndef TOOLS_RUNTIME_BUDGET_H
#define TOOLS_RUNTIME_BUDGET_H

#include "tools/runtime/agent.h"

#include <stdint.h>

struct live;

/* All zeros to begin with. */
struct method_budget {
	int64_t next_us;
	uint64_t ticks, overhead_ticks; /* at the last look */
	struct profile *last;		/* the figures when the budget was last exceeded */
};

void method_budget_step(struct method_budget *budget, double percent, struct live *live,
			struct agent *agent);
void method_budget_clear(struct method_budget *budget);

#endif
