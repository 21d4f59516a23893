// SPDX-License-Identifier: MIT
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** 1000 virtual threads sleep inside a > b, and then call c from a. Needs JDK 21 to run. */
public class Virtual {
	static Void a() throws InterruptedException {
		b();
		c();
		return null;
	}

	static void b() throws InterruptedException {
		Thread.sleep(20);
		Thread.sleep(1);
	}

	static void c() {
	}

	public static void main(String[] args) throws Exception {
		ExecutorService pool = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
		for (int i = 0; i < 1000; i++)
			pool.submit(Virtual::a);
		pool.shutdown();
		pool.awaitTermination(10, java.util.concurrent.TimeUnit.MINUTES);
	}
}
