// Spends its time in the loop of work(), which compilers can be told to cut into many parts.
#include <cstdlib>

volatile long sink;

[[gnu::noinline]] static void check(int round)
{
	if (round < 0)
		throw round;
}

extern "C" [[gnu::noinline]] void work(int round, int steps)
{
	try {
		check(round);
	} catch (int) {
		abort();
	}
	try {
		check(round + 1);
	} catch (long) {
		exit(1);
	}
	for (int i = 0; i < steps; i++)
		sink = sink + i;
}

// NOLINTNEXTLINE(bugprone-exception-escape): its arguments never lead to a throw
int main(int argc, char **)
{
	for (int round = 0; round < 500; round++)
		work(round * argc, 200000 * argc);
}
