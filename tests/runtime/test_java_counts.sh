#!/bin/bash
# SPDX-License-Identifier: MIT
# Bytecode probes: counts, graphs and exceptions, against the program's own counts and JVMTI's.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/runtime/common.sh
. "$ROOT/tests/runtime/common.sh"

for mode in auto exact; do
	read -r acks fibs taks _ <<<"$("$PERCALL" run -q --mode $mode -o r -- java Recursion 20)"
	is "$mode: counts equal the program's own" \
		"$(for name in ack fib tak; do figure r Recursion.$name .calls; done | xargs)" \
		"$acks $fibs $taks"
	is "$mode: main calls ack, fib and tak, and each only itself" "$(edges r .)" \
		"$(echo Recursion.ack\>Recursion.ack Recursion.fib\>Recursion.fib \
			Recursion.main\>Recursion.{ack,fib,tak} Recursion.tak\>Recursion.tak)"
done
is "exact times every call" "$(figure r Recursion.fib .timed_calls)" "$fibs"
is "a method has its signature and source" \
	"$(figure r Recursion.tak '"\(.signature) \(.file):\(.line)"')" \
	"(III)I Recursion.java:$(grep -n 'taks++' "$HERE/programs/Recursion.java" | cut -d: -f1)"

java Throwing >plain 2>&1
echo "status $?" >>plain
"$PERCALL" run -q -o t -- java -Xcheck:jni -Xverify:all Throwing >profiled 2>&1
echo "status $?" >>profiled
is "output, stack traces, threads and status are as without percall" "$(cat profiled)" "$(cat plain)"
is "after any exception, calls are under their true caller" "$(callers t Throwing.after)" \
	Throwing.main:7002
is "a finally block calls from its own method" "$(callers t Throwing.cleanUp)" Throwing.middle:4000
# shellcheck disable=SC2016 # a Java name
is "constructors that throw before, in and after super() are closed" \
	"$(callers t 'Throwing$Derived.<init>')" 'Throwing$Derived.<init>:4000 Throwing.main:4000 Throwing.main:4000'

# How deep a stack overflows depends on the size of its frames.
java -Xss256k -agentpath:"$PROGRAMS/libevents.so=Throwing" Throwing 2>&1 >/dev/null |
	sed -n 's/^call //p' | grep -v endless | LC_ALL=C sort | uniq -c | awk '{ print $2, $1 }' >truth
is "every count equals the VM's own method events" \
	"$(query t '[.functions[] | select(.module == "[java]" and .name != "Throwing.endless")] |
		group_by(.name)[] | "\(.[0].name) \(map(.calls) | add)"')" "$(cat truth)"

is "globs that matched inside the VM draw no complaint" \
	"$("$PERCALL" run -q -o o --only 'Recursion.*' --skip '*.tak' -- java Recursion 1 2>&1 >/dev/null)" ""
is "--only and --skip choose methods" "$(query o '[.functions[] | select(.calls > 0).name] | sort | join(" ")')" \
	"Recursion.ack Recursion.fib Recursion.main"
"$PERCALL" run -q -o o --only 'Throwing.*,java.util.concurrent.FutureTask.*' -- java Throwing >/dev/null
is "--only reaches the JDK's classes" "$(callers o java.util.concurrent.FutureTask.run)" \
	Throwing.main:8000

# 3 bytes a line: one method is just under the JIT's limit, and one just under the class file's.
{
	echo 'public class Large { static void nothing() {} protected void finalize() {}'
	for method in 2665:jit 21843:limit; do
		echo "static void ${method#*:}() {"
		yes 'nothing();' | head -n "${method%:*}"
		echo '}'
	done
	echo 'public static void main(String[] args) { jit(); limit(); } }'
} >Large.java
must javac -nowarn Large.java 2>/dev/null
"$PERCALL" run -q -o l -- java -cp . Large
is "methods that probes would harm are listed as skipped" \
	"$(query l '[.skipped[].name] | sort | join(" ")')" "Large.finalize Large.jit Large.limit"
is "the rest of their class is counted" "$(callers l Large.nothing)" Large.main:24508

jdk=$(dirname "$(dirname "$(readlink -f "$(command -v javac)")")")
must gcc -finstrument-functions -I"$jdk/include"{,/linux} -o host "$HERE/programs/host.c"
"$PERCALL" run -q -o h --only 'Mixed.*,*@host' -- ./host "$jdk/lib/server/libjvm.so" \
	-Djava.class.path="$CLASSPATH"
is "in an embedded JVM, Java and C nest in one graph" "$(edges h '^(Mixed|down|call$)')" \
	"Mixed.run>Mixed.after Mixed.run>down call>Mixed.run call>Mixed.up down>call main>call"

java=$(newest_java)
if [ -z "$java" ]; then
	skip "virtual threads" "no JDK from 21 to 25 is installed"
else
	"$PERCALL" run -q -o v -- "$java" -Djdk.virtualThreadScheduler.parallelism=2 Virtual >out 2>&1
	is "a newer JDK prints nothing about the agent" "$(cat out)" ""
	is "1000 virtual threads on two carriers nest properly" \
		"$(figure v Virtual.a .calls) [$(callers v Virtual.a)] $(callers v Virtual.b) $(callers v Virtual.c)" \
		"1000 [] Virtual.a:1000 Virtual.a:1000"
fi

output=$("$PERCALL" run -q -o f -- java -agentpath:"$PROGRAMS/libfuture.so" Recursion 1 2>&1)
like "an unknown version runs, with a message" "$? $output" "^0 .*Java 99 is newer"

mkdir -p future/bin
must cp "$jdk/bin/java" future/bin
ln -s "$jdk"/{lib,conf} future
echo 'JAVA_VERSION="99.0.1"' >future/release
like "a JDK that says it is newer is sampled instead" \
	"$("$PERCALL" run -q -o f -- future/bin/java -agentpath:"$PROGRAMS/libfuture.so" Recursion 100 2>&1)" \
	"newer Java than percall knows"
between "for a native profile" "$(share f Threads::create_vm)" 0.1 100
