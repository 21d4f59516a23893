// SPDX-License-Identifier: MIT
import java.util.concurrent.CountDownLatch;

/** Threads with long names compute a little, say so, and stay until the input ends. */
public class Named {
	static final String[] NAMES = { "order-processing-worker-1", "order-processing-worker-2",
		"caf\u00e9-order-processing", "order-processing-\u5de5\u4eba", "short" };

	static void work(CountDownLatch done) {
		java.lang.management.ThreadMXBean threads = java.lang.management.ManagementFactory.getThreadMXBean();

		while (threads.getCurrentThreadCpuTime() < 50000000)
			Recursion.fib(12);
		done.countDown();
		while (true) {
			Recursion.fib(18);
			java.util.concurrent.locks.LockSupport.parkNanos(1000000);
		}
	}

	public static void main(String[] args) throws Exception {
		CountDownLatch done = new CountDownLatch(NAMES.length);

		for (String name : NAMES) {
			Thread thread = new Thread(() -> work(done), name);

			thread.setDaemon(true);
			thread.start();
		}
		done.await();
		System.out.println("ready");
		System.in.read();
	}
}
