// SPDX-License-Identifier: MIT
/* Prints a hash of its own code, from a function named as in a copy of a FIPS module. */
#include <stdio.h>

extern const unsigned char __executable_start[], etext[];
unsigned int copy_BORINGSSL_integrity_test(void);

__attribute__((noipa)) unsigned int copy_BORINGSSL_integrity_test(void)
{
	unsigned int hash = 0;

	for (const unsigned char *at = __executable_start; at < etext; at++)
		hash = hash * 31 + *at;
	return hash;
}

int main(void)
{
	printf("%x\n", copy_BORINGSSL_integrity_test());
	return 0;
}
