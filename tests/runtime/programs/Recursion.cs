// SPDX-License-Identifier: MIT
using System;

// Main calls Ack, Fib and Tak, and each calls only itself. Prints its own counts.
class Recursion {
	static long acks, fibs, taks;

	static int Ack(int m, int n)
	{
		acks++;
		return m == 0 ? n + 1 : Ack(m - 1, n == 0 ? 1 : Ack(m, n - 1));
	}

	static int Fib(int n)
	{
		fibs++;
		return n < 2 ? n : Fib(n - 1) + Fib(n - 2);
	}

	static int Tak(int x, int y, int z)
	{
		taks++;
		return y >= x ? z : Tak(Tak(x - 1, y, z), Tak(y - 1, z, x), Tak(z - 1, x, y));
	}

	static void Main(string[] args)
	{
		long sum = 0;
		for (int round = int.Parse(args[0]); round > 0; round--)
			sum += Ack(3, 5) + Fib(22) + Tak(18, 12, 6);
		Console.WriteLine("{0} {1} {2} {3}", acks, fibs, taks, sum);
	}
}
