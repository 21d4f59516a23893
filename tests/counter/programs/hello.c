// SPDX-License-Identifier: MIT
/* hello EVENTS [READS]: the interface at its simplest, in the C that C++ accepts too. */
#include <percall.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	long reads = argc > 2 ? strtol(argv[2], NULL, 10) : 1000;
	uint64_t first[4] = { 0 }, values[4] = { 0 };
	struct percall_set *set;
	int err = percall_open(&set, argv[1]);

	if (!err)
		err = PERCALL_READ_FENCED(set, first);
	while (!err && reads--)
		err = PERCALL_READ(set, values);
	if (err)
		puts(percall_strerror(err));
	else
		printf("%s %s\n", percall_source(set), values[0] > first[0] ? "counts" : "stands");
	percall_close(set);
	return err != 0;
}
