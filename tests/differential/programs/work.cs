// SPDX-License-Identifier: MIT
// Collects garbage, and turns faults into exceptions: a null pointer, and a division by zero.
using System;

class Work {
	static int Ratio(string text, int n) { return text.Length * 1000 / n; }

	static void Main() {
		for (string line; (line = Console.ReadLine()) != null; GC.Collect()) {
			int sum = 0;

			for (int i = 0; i < 20000; i++) {
				try {
					sum += Ratio(i % 5000 == 1 ? null : line + i, i % 4000);
				} catch (SystemException e) {
					sum += e.GetType().Name.Length;
				}
			}
			Console.WriteLine(sum);
		}
	}
}
