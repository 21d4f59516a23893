// SPDX-License-Identifier: MIT
/* Prints what the function of dubious.S that is named makes of the numbers up to 100. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	long (*function)(long) = argc == 2 ? dlsym(RTLD_DEFAULT, argv[1]) : NULL;
	unsigned long sum = 0;

	if (!function)
		return 2;
	for (long i = 0; i < 100; i++)
		sum = sum * 31 + function(i);
	printf("%lu\n", sum);
	return 0;
}
