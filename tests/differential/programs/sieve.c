// SPDX-License-Identifier: MIT
// For each number that it reads, prints the sum of the reciprocals of some primes.
#include <stdio.h>
#include <stdlib.h>

struct cell {
	int prime;
	struct cell *next;
};

static struct cell *sieve(long limit)
{
	struct cell *first = NULL, **last = &first, *cell;

	for (int n = 2; n < limit; n++) {
		for (cell = first; cell && n % cell->prime; cell = cell->next)
			;
		if (cell)
			continue;
		*last = calloc(1, sizeof(**last));
		(*last)->prime = n;
		last = &(*last)->next;
	}
	return first;
}

int main(void)
{
	char line[16];

	while (fgets(line, sizeof(line), stdin)) {
		double sum = 0;

		for (struct cell *cell = sieve(5000 * strtol(line, NULL, 10)); cell;
		     cell = cell->next)
			sum += 1.0 / cell->prime;
		printf("%.12f\n", sum);
		fflush(stdout);
	}
	return 0;
}
