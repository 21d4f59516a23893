// SPDX-License-Identifier: MIT
/** Prints how deep a recursion gets: cold, then compiled, then in a thread with a stack of its own size. */
public class Deep {
	static int depth;

	static void down(int left) {
		depth++;
		if (left > 0)
			down(left - 1);
	}

	static void measure() {
		depth = 0;
		try {
			down(Integer.MAX_VALUE);
		} catch (StackOverflowError expected) {
			System.out.println(depth);
		}
	}

	public static void main(String[] args) throws InterruptedException {
		measure();
		for (int i = 0; i < 2000; i++)
			down(100);
		measure();
		Thread thread = new Thread(null, Deep::measure, "small", 256 << 10);
		thread.start();
		thread.join();
	}
}
