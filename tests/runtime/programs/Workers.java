// SPDX-License-Identifier: MIT

/** Three threads, worker0 to worker2, each compute for args[0] milliseconds of CPU time. */
public class Workers {
	static void work(long limit) {
		java.lang.management.ThreadMXBean threads = java.lang.management.ManagementFactory.getThreadMXBean();

		while (threads.getCurrentThreadCpuTime() < limit)
			Recursion.fib(18);
	}

	public static void main(String[] args) {
		long limit = Long.parseLong(args[0]) * 1000000;

		java.lang.management.ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
		for (int i = 0; i < 3; i++)
			new Thread(() -> work(limit), "worker" + i).start();
	}
}
