// SPDX-License-Identifier: MIT

/** main calls ack, fib and tak, and each calls only itself. Prints its own counts. */
public class Recursion {
	static long acks, fibs, taks;

	static int ack(int m, int n) {
		acks++;
		return m == 0 ? n + 1 : ack(m - 1, n == 0 ? 1 : ack(m, n - 1));
	}

	static int fib(int n) {
		fibs++;
		return n < 2 ? n : fib(n - 1) + fib(n - 2);
	}

	static int tak(int x, int y, int z) {
		taks++;
		return y >= x ? z : tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y));
	}

	public static void main(String[] args) {
		long sum = 0;
		for (int round = Integer.parseInt(args[0]); round > 0; round--)
			sum += ack(3, 5) + fib(22) + tak(18, 12, 6);
		System.out.printf("%d %d %d %d%n", acks, fibs, taks, sum);
	}
}
