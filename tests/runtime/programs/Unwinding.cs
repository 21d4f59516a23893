// SPDX-License-Identifier: MIT
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;
using System.Threading;

namespace Tests {
	class Garbage {
		public static int finalized;

		~Garbage()
		{
			Unwinding.Spin(20000);
			finalized++;
		}
	}

	class Box<T> {
		public T Take(T value, bool fail)
		{
			if (fail)
				throw new InvalidOperationException();
			return value;
		}
	}

	// Tail calls, exceptions through two frames, generics, a thread and finalizers.
	public class Unwinding {
		static int sink;

		public static void Spin(int steps)
		{
			for (int i = 0; i < steps; i++)
				sink = sink * 31 + i;
		}

		static void Inner() { throw new InvalidOperationException(); }
		static void CleanUp() { }
		static void After() { }
		static void Worker() { Spin(20000000); }
		public static int Landing(int n) { return n + 1; }

		static void Outer()
		{
			try {
				Inner();
			} finally {
				CleanUp();
			}
		}

		// C# has no way to ask for a tail call.
		static Func<int, int> MakeTailCaller()
		{
			var assembly = AppDomain.CurrentDomain.DefineDynamicAssembly(new AssemblyName("tails"), AssemblyBuilderAccess.Run);
			var type = assembly.DefineDynamicModule("tails").DefineType("Tails", TypeAttributes.Public);
			var method = type.DefineMethod("Down", MethodAttributes.Public | MethodAttributes.Static, typeof(int), new[] { typeof(int) });
			var code = method.GetILGenerator();
			var done = code.DefineLabel();

			code.Emit(OpCodes.Ldarg_0);
			code.Emit(OpCodes.Brfalse, done);
			code.Emit(OpCodes.Ldarg_0);
			code.Emit(OpCodes.Ldc_I4_1);
			code.Emit(OpCodes.Sub);
			code.Emit(OpCodes.Tailcall);
			code.Emit(OpCodes.Call, method);
			code.Emit(OpCodes.Ret);
			code.MarkLabel(done);
			code.Emit(OpCodes.Ldarg_0);
			code.Emit(OpCodes.Tailcall);
			code.Emit(OpCodes.Call, typeof(Unwinding).GetMethod("Landing"));
			code.Emit(OpCodes.Ret);
			return (Func<int, int>)type.CreateType().GetMethod("Down").CreateDelegate(typeof(Func<int, int>));
		}

		static void Litter()
		{
			var kept = new List<object>();
			for (int i = 0; i < 3000000; i++)
				kept.Add(i % 3000 == 0 ? new Garbage() : new object());
		}

		static int Main()
		{
			var down = MakeTailCaller();
			for (int i = 0; i < 1000; i++) {
				down(99);
				try {
					Outer();
				} catch (InvalidOperationException) {
				}
				try {
					new Box<int>().Take(i, false);
					new Box<string>().Take("", true);
				} catch (InvalidOperationException) {
				}
				After();
			}
			foreach (ThreadStart start in new ThreadStart[] { Worker, Litter }) {
				var thread = new Thread(start);
				thread.Start();
				thread.Join();
			}
			GC.Collect();
			GC.WaitForPendingFinalizers();
			Console.WriteLine("options: {0}", Environment.GetEnvironmentVariable("MONO_ENV_OPTIONS"));
			return 3;
		}
	}
}
