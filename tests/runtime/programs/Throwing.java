// SPDX-License-Identifier: MIT
import java.util.concurrent.FutureTask;

/** Each way of leaving a method by an exception, followed by a call that must be main's. */
public class Throwing {
	static class Base {
		Base(int n) {
			if (n == 1)
				throw new IllegalArgumentException("in super()");
		}
	}

	static class Derived extends Base {
		Derived(int n) {
			super(n > 100 ? new int[n].length : argument(n));
			if (n == 2)
				throw new IllegalArgumentException("after super()");
		}

		Derived() {
			this(0);
		}
	}

	static class Broken {
		static int value = inner(0);
	}

	static int argument(int n) {
		if (n == 0)
			throw new IllegalArgumentException("before super()");
		return n;
	}

	static int inner(int n) {
		return 1 / n;
	}

	static synchronized long middle(long a, double b) {
		synchronized (Throwing.class) {
			try {
				return inner((int) (a * b));
			} finally {
				cleanUp();
			}
		}
	}

	static int endless(int n) {
		return endless(n + 1) + 1;
	}

	static void cleanUp() {
	}

	static void after() {
	}

	public static void main(String[] args) {
		for (int i = 0; i < 4000; i++) {
			try {
				new Derived(i % 4);
			} catch (IllegalArgumentException e) {
				after();
			}
			try {
				middle(0, 0.5);
			} catch (ArithmeticException e) {
				if (i == 0)
					e.printStackTrace(System.out);
			}
			// These two are caught by code that has no probes.
			new FutureTask<>(() -> inner(0)).run();
			new FutureTask<>(Derived::new).run();
			after();
		}
		try {
			System.out.println(Broken.value);
		} catch (ExceptionInInitializerError e) {
			after();
		}
		try {
			endless(0);
		} catch (StackOverflowError e) {
			after();
		}
		System.out.println(Thread.activeCount() + " " + System.getenv("JAVA_TOOL_OPTIONS"));
		System.exit(3);
	}
}
