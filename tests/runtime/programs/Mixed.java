// SPDX-License-Identifier: MIT

/** Calls down into C, which calls back up. Started by host.c. */
public class Mixed {
	static native void down();

	static void up() {
	}

	static void after() {
	}

	static void run() {
		for (int i = 0; i < 1000; i++) {
			down();
			after();
		}
	}
}
