// SPDX-License-Identifier: MIT
/* Knows nothing of percall, and calls work() 1000 times. */
static volatile long sum;

static __attribute__((noinline)) void work(int n)
{
	for (int i = 0; i < n; i++)
		sum += i;
}

int main(void)
{
	for (int i = 0; i < 1000; i++)
		work(i);
	return 0;
}
