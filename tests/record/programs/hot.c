// SPDX-License-Identifier: MIT
/* Calls functions of 100 and 400 instructions so often that only some calls are timed. */
#include "common.h"

static KEEP void of_100(void)
{
	__asm__ __volatile__(".rept 100; nop; .endr");
}

static KEEP void of_400(void)
{
	__asm__ __volatile__(".rept 400; nop; .endr");
}

int main(void)
{
	for (int i = 0; i < 3000000; i++) {
		of_100();
		of_400();
	}
	return 0;
}
