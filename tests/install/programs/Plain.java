// SPDX-License-Identifier: MIT
/** Calls work() 1000 times. */
public class Plain {
	static long sum;

	static void work(int n) {
		for (int i = 0; i < n; i++)
			sum += i;
	}

	public static void main(String[] args) {
		for (int i = 0; i < 1000; i++)
			work(i);
	}
}
