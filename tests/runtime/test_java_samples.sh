#!/bin/bash
# SPDX-License-Identifier: MIT
# Mixed stacks from HotSpot, on programs whose call graphs are known.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/runtime/common.sh
. "$ROOT/tests/runtime/common.sh"

sample() { "$PERCALL" run -q --mode sample -F 2000 -o s -- "$@" >out 2>&1; }

# check_layers WHAT JAVA OPTION...
check_layers() {
	local what=$1
	shift
	sample "$@" Layers 700
	is "$what: the program prints only its own output" "$(xargs <out)" "ready done"
	is "$what: no stack is impossible" "$(impossible_layers s)" ""
	between "$what: stacks reach from the thread's start to the leaf" \
		"$(share s 'JavaMain;.*Layers\.main;' 'Layers[^;]*\.l[1-6]')" 99 100
	between "$what: the innermost method is seen" "$(share s 'Layers\.l6' 'Layers\.l1')" 0.01 100
}

check_layers interpreted java -Xint
check_layers C1 java -XX:TieredStopAtLevel=1
check_layers "half compiled" java -XX:CompileCommand=quiet -XX:CompileCommand=exclude,Layers::l{2,4}
check_layers tiered java -Xmn4m -XX:+UseParallelGC
between "compiler threads have native stacks" "$(share s 'CompileBroker::compiler_thread_loop')" 0.1 100
between "so have the collector's" "$(share s 'PSScavenge|ScavengeRootsTask')" 0.1 100
is "a method has its signature" "$(figure s Layers.l4 .signature | sort -u)" "(IIIIIIIII)I"

java=$(newest_java)
if [ -n "$java" ]; then
	check_layers "a newer JDK" "$java"
else
	skip "a newer JDK" "no JDK from 21 to 25 is installed"
fi

sample java Recursion 1500
is "main calls ack, fib and tak, and each only itself" \
	"$(edges s '^Recursion\.[aft]' | sed 's/Recursion\.//g')" \
	"ack>ack fib>fib main>ack main>fib main>tak tak>tak"

write_book 10
sample fop -q "$FOP_EXAMPLE" book.pdf
is "FOP runs through its wrapper script" "$(head -c 4 book.pdf)" %PDF
between "its Java stacks are whole" "$(share s 'JavaMain;' 'org\.apache\.')" 98 100
between "the VM's own code is under the Java that called it" \
	"$(share s 'org\.apache\.fop\..*;JVM_DefineClass')" 0.1 100

"$PERCALL" run -q --mode sample -F 500 -o s -- java -zero Workers 400
for thread in worker{0..2}; do
	must "$PERCALL" report --format folded -e samples --thread "$thread" -o stacks s
	between "Zero's static functions are named in $thread" \
		"$(awk '{ all += $NF } /call_stub;.*ZeroInterpreter::main_loop/ { named += $NF }
			END { print 100 * named / all }' stacks)" 90 100
done
is "and no thread has a frame of the VM without a name" "$(stacks s | grep -c 'libjvm\.so+')" 0
like "and a note says why there are no Java methods" "$(query s '.notes[]')" "Java methods.*Zero"

sample java -agentpath:"$PROGRAMS/libfuture.so" Recursion 100
like "an unknown version gets a message" "$(query s '.notes[]')" "HotSpot 99 is newer"
between "and a native profile" "$(share s 'Threads::create_vm')" 0.1 100
