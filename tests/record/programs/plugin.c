// SPDX-License-Identifier: MIT
/* A library with one static function, whose name the build chooses. */
#include "common.h"

#ifndef NAME
#define NAME plugin
#endif

int entry(int value);

static KEEP int NAME(int value)
{
	return value + 1;
}

int entry(int value)
{
	return NAME(value) * 2;
}
