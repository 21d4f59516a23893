// SPDX-License-Identifier: MIT
/* Prints the arithmetic flags, and any stray bits, after an add and a 16-byte compare-exchange. */
#include <stdint.h>
#include <stdio.h>

#define ALWAYS_SET 0x202 /* bit 1, and interrupts on */

int main(void)
{
	uint64_t flags, low = 0, high = 0, sum = 1;
	static __int128 cell; /* not on the stack, whose pointer moves */

	/* popf ends the emulator's block, and leaves the flags in their plain form. */
	asm volatile("sub $128, %%rsp; pushf; popf\n"
		     "add $0x40000000, %[sum]\n"
		     "cmpxchg16b (%[cell])\n"
		     "pushf; pop %[flags]; add $128, %%rsp"
		     : [flags] "=r"(flags), [sum] "+r"(sum), "+a"(low), "+d"(high)
		     : [cell] "r"(&cell), "b"(0), "c"(0)
		     : "cc", "memory");
	printf("%#lx\n", (unsigned long)(flags & ~ALWAYS_SET));
	return 0;
}
