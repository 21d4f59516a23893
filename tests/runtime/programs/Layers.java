// SPDX-License-Identifier: MIT
import java.util.ArrayList;
import java.util.List;

/**
 * Runs for args[0] milliseconds of CPU time. Method lN is called only by l(N-1), and l1 only by
 * main, so a stack that skips or repeats a frame shows. The calls are of every kind: inlined,
 * virtual, through an interface, with arguments on the stack, and into stubs and native code.
 */
public class Layers {
	interface Shape {
		int l3(int n);
	}

	static class A implements Shape {
		public int l3(int n) {
			return l4(n, 1, 2, 3, 4, 5, 6, 7, 8) + 1;
		}
	}

	static class B implements Shape {
		public int l3(int n) {
			return l4(n, 8, 7, 6, 5, 4, 3, 2, 1) + 2;
		}
	}

	static class C implements Shape {
		public synchronized int l3(int n) {
			return l4(n, n, n, n, n, n, n, n, n) + 3;
		}
	}

	static final Shape[] SHAPES = {new A(), new B(), new C()};
	static final int[] FROM = new int[200];
	static final List<int[]> KEPT = new ArrayList<>();

	static int l1(int n) {
		int sum = 0;
		for (int i = 0; i < 30; i++)
			sum += l2(n + i);
		return sum;
	}

	static int l2(int n) {
		try {
			return SHAPES[n % 3].l3(n);
		} catch (IllegalStateException e) {
			return 0;
		}
	}

	static int l4(int a, int b, int c, int d, int e, int f, int g, int h, int i) {
		return l5(a + b + c + d + e + f + g + h + i);
	}

	static int l5(int n) {
		if (n % 5003 == 0)
			throw new IllegalStateException();
		if (n % 16 == 0) {
			if (KEPT.size() == 20000)
				KEPT.clear();
			KEPT.add(FROM.clone());
		}
		return l6(n) + (int) Math.sin(n % 7 == 0 ? n : 0);
	}

	static int l6(int n) {
		for (int i = 0; i < 24; i++)
			n = n * 31 + (n >>> 7);
		return n;
	}

	public static void main(String[] args) {
		java.lang.management.ThreadMXBean threads = java.lang.management.ManagementFactory.getThreadMXBean();
		long limit = Long.parseLong(args[0]) * 1000000;
		int sum = 0;

		System.out.println("ready");
		while (threads.getCurrentThreadCpuTime() < limit) {
			for (int i = 0; i < 1000; i++)
				sum += l1(i);
		}
		System.out.println(sum == 1 ? "one" : "done");
	}
}
