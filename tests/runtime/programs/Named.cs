// SPDX-License-Identifier: MIT
using System.Threading;

// Two threads with long names compute: one is named before it starts, and one while it runs.
class Named {
	static long sink;
	static readonly ManualResetEvent started = new ManualResetEvent(false), named = new ManualResetEvent(false);

	static void Work() {
		for (int i = 0; i < 50000000; i++)
			sink += i;
	}

	static void Main() {
		var early = new Thread(Work) { Name = "order-processing-worker-1" };
		var late = new Thread(() => { started.Set(); named.WaitOne(); Work(); });

		early.Start();
		late.Start();
		started.WaitOne();
		late.Name = "order-processing-worker-2";
		named.Set();
	}
}
