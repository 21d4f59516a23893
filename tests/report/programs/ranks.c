// SPDX-License-Identifier: MIT
/* An MPI job in which rank N calls solve() 1000 * (N + 1) times. */
#include <mpi.h>
#include <stdio.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void solve(void)
{
	for (int i = 0; i < 20000; i++)
		sink += i;
}

int main(int argc, char **argv)
{
	int rank, calls, all;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (calls = 0; calls < 1000 * (rank + 1); calls++)
		solve();
	MPI_Reduce(&calls, &all, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
	if (!rank)
		printf("%d calls\n", all);
	return MPI_Finalize();
}
