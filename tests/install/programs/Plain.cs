// SPDX-License-Identifier: MIT
// Calls Work() 1000 times.
using System.Runtime.CompilerServices;

class Plain {
	static long sum;

	[MethodImpl(MethodImplOptions.NoInlining)]
	static void Work(int n) {
		for (int i = 0; i < n; i++)
			sum += i;
	}

	static void Main() {
		for (int i = 0; i < 1000; i++)
			Work(i);
	}
}
