// SPDX-License-Identifier: MIT
// Recurses as deep as its first argument says in the main thread, and as its second says in another.
// With no arguments it prints its limits.
using System;
using System.IO;
using System.Runtime.CompilerServices;
using System.Threading;

class Deep
{
	// Without probes this needs no frame of its own.
	[MethodImpl(MethodImplOptions.AggressiveInlining)]
	static int Step(int left, int a, int b)
	{
		return Down(left - 1, b, a) + 1;
	}

	static int Down(int left, int a, int b)
	{
		if (left > 0)
			return Step(left, a, b);
		// This makes Mono check that it is within the bounds of the stack.
		return RuntimeHelpers.TryEnsureSufficientExecutionStack() ? 0 : -1;
	}

	static void Main(string[] args)
	{
		if (args.Length == 0) {
			Console.Write(File.ReadAllText("/proc/self/limits"));
			return;
		}
		var thread = new Thread(() => Console.WriteLine(Down(int.Parse(args[1]), 1, 2)), 1 << 20);

		Console.WriteLine(Down(int.Parse(args[0]), 1, 2));
		thread.Start();
		thread.Join();
	}
}
