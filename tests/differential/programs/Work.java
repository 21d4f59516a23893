// SPDX-License-Identifier: MIT
// Gets hot, and turns faults into exceptions: a null pointer, and the overflow of its stack.
import java.util.Scanner;
import java.util.TreeMap;

public class Work {
	static int forever(int n) { return forever(n + 1) + 1; }

	static int length(String text) { return text.length(); }

	public static void main(String[] arguments) {
		for (Scanner in = new Scanner(System.in); in.hasNextInt();) {
			TreeMap<Integer, String> map = new TreeMap<>();
			int n = in.nextInt(), sum = 0;

			for (int i = 0; i < 20000; i++) {
				map.put(i * n % 10007, i % 5000 == 4999 ? null : "n" + i);
				try {
					sum += length(map.get(i * n % 10007));
				} catch (NullPointerException e) {
					sum++;
				}
			}
			try {
				forever(0);
			} catch (StackOverflowError e) {
				System.out.println(sum);
			}
		}
	}
}
