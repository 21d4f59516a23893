// SPDX-License-Identifier: MIT
/* A shared library whose time goes to a static function. */
#include "spin.h"

#ifndef HIDDEN
#define HIDDEN hidden_work
#endif

void work(double ms);

static FRAME void HIDDEN(double ms)
{
	spin(ms);
}

FRAME void work(double ms)
{
	HIDDEN(ms);
}
