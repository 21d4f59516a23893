// SPDX-License-Identifier: MIT
/** Once it has read a byte, loads the library that its argument names, and then works in a new thread. */
public class Confined {
	static void work() {
		System.out.println("done");
	}

	public static void main(String[] args) throws Exception {
		System.out.println("ready");
		System.in.read();
		System.load(args[0]);
		Thread thread = new Thread(Confined::work);
		thread.start();
		thread.join();
	}
}
