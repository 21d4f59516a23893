#!/bin/bash
# SPDX-License-Identifier: MIT
# Mono, counted and sampled.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/runtime/common.sh
. "$ROOT/tests/runtime/common.sh"

graph="Ack>Ack Fib>Fib Main>Ack Main>Fib Main>Tak Tak>Tak"
for mode in auto exact; do
	read -r acks fibs taks _ <<<"$("$PERCALL" run -q --mode $mode -o r -- mono "$PROGRAMS/Recursion.exe" 10)"
	is "$mode: counts equal the program's own" \
		"$(for name in Ack Fib Tak; do figure r Recursion.$name .calls; done | xargs)" \
		"$acks $fibs $taks"
	is "$mode: Main calls Ack, Fib and Tak, and each only itself" \
		"$(edges r . | sed 's/Recursion\.//g')" "$graph"
done
is "a method has its signature and assembly" "$(figure r Recursion.Tak '"\(.signature) \(.module)"')" \
	"(int,int,int) Recursion.exe"

cp "$PROGRAMS/Recursion.exe" .
must mono --aot Recursion.exe >/dev/null
read -r _ fibs _ <<<"$("$PERCALL" run -q -o r -- mono Recursion.exe 1)"
is "a precompiled program is counted too" "$(figure r Recursion.Fib .calls)" "$fibs"

for program in "$PROGRAMS/Recursion.exe" Recursion.exe; do
	what=$([ "$program" = Recursion.exe ] && echo precompiled || echo compiled)
	"$PERCALL" run -q --mode sample -F 2000 -o s -- mono "$program" 1500 >/dev/null
	is "sampled, $what: the same graph" "$(edges s '^Recursion\.[AFT]' | sed 's/Recursion\.//g')" "$graph"
	between "sampled, $what: stacks are whole" \
		"$(share s 'mono_main;.*Recursion\.Main;' 'Recursion\.[AFT]')" 99 100
done

output=$(MONO_ENV_OPTIONS=--debug "$PERCALL" run -q -o u -- mono "$PROGRAMS/Unwinding.exe")
is "the status and the environment are as without percall" "$? $output" "3 options: --debug"
is "after exceptions and tail calls, calls are under Main" "$(callers u Tests.Unwinding.After)" \
	Tests.Unwinding.Main:1000
is "an exception closes both frames" "$(callers u Tests.Unwinding.Outer) $(callers u Tests.Unwinding.Inner)" \
	"Tests.Unwinding.Main:1000 Tests.Unwinding.Outer:1000"
is "a finally block calls from its own method" "$(callers u Tests.Unwinding.CleanUp)" \
	Tests.Unwinding.Outer:1000
is "tail calls are counted" "$(figure u Tails.Down .calls) $(figure u Tests.Unwinding.Landing .calls)" \
	"100000 1000"
# shellcheck disable=SC2016 # a C# name
is "a generic method is one row" "$(callers u 'Tests.Box`1.Take')" Tests.Unwinding.Main:2000
is "other threads are counted" "$(callers u Tests.Unwinding.Spin)" \
	"Tests.Garbage.Finalize:1000 Tests.Unwinding.Worker:1"

"$PERCALL" run -q -o o --only 'System.Console.WriteLine,*.Main' -- mono Recursion.exe 1 >/dev/null
is "--only reaches the class library" "$(callers o System.Console.WriteLine)" Recursion.Main:1

"$PERCALL" run -q --mode sample -F 2000 -o s -- mono "$PROGRAMS/Unwinding.exe" >/dev/null
between "sampled: the finalizer thread is seen" "$(share s 'Tests\.Garbage\.Finalize;Tests\.Unwinding\.Spin')" 0.5 100
between "sampled: so is the collector, under the method that allocated" \
	"$(share s 'Tests\.Unwinding\.Litter;.*mono_gc_alloc')" 0.5 100

"$PERCALL" run -q --mode sample -o s -- mcs -out:copy.exe "$HERE/programs/Unwinding.cs"
between "the C# compiler, through its wrapper script, has whole stacks" \
	"$(share s 'mono_main;' 'Mono\.CSharp\.')" 98 100

mono Recursion.exe 100000000 &
wait_for 60 grep -q mscorlib "/proc/$!/maps"
like "attaching for counts is refused, with what works" \
	"$("$PERCALL" attach -p $! --for 0.1 -o a 2>&1)" "Mono.*percall run"
kill $! && wait $! 2>/dev/null
exit 0
