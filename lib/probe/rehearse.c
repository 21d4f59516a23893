// SPDX-License-Identifier: MIT
/* Built with -finstrument-functions, so that its hooks are called just as a program's are. */
#include "lib/probe/hooks.h"
#include "lib/record/record.h"

void percall_hooks_rehearse(unsigned long steps)
{
	record_burn(steps);
}
