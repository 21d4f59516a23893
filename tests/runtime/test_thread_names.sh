#!/bin/bash
# SPDX-License-Identifier: MIT
# The threads of a runtime have their whole names, not the kernel's 15 bytes.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/runtime/common.sh
. "$ROOT/tests/runtime/common.sh"

JAVA_NAMES='café-order-processing order-processing-worker-1 order-processing-worker-2 order-processing-工人 short'
names() { query p '[.threads[].name | select(test("order|short"))] | unique | join(" ")' 2>/dev/null; }
has_names() { [ "$(names)" = "$JAVA_NAMES" ]; }

# start COMMAND...: returns once the threads have their names.
start() {
	rm -f input output p && mkfifo input
	"$@" Named <input >output &
	program=$!
	exec 3>input
	must wait_for 60 grep -qs ready output
}
finish() { exec 3>&- && wait "$program"; }

# The tool looks for names now and then, and saves its profile along the way.
runs() {
	local name=$1
	shift
	start "$PERCALL" run -q -o p "$@"
	wait_for 30 has_names
	finish
	is "$name" "$(names)" "$JAVA_NAMES"
}
runs "Java, with probes" -- java
runs "sampled, with wide references" --mode sample -- java -XX:-UseCompressedOops
newest=$(newest_java)
if [ -n "$newest" ]; then
	runs "a later JDK" -- "$newest" -XX:+IgnoreUnrecognizedVMOptions -XX:+UseCompactObjectHeaders
	runs "with ZGC" --mode sample -- "$newest" -XX:+UseZGC
else
	skip "a later JDK" "there is none from 21 to 25"
fi

start java -XX:+UnlockDiagnosticVMOptions
"$PERCALL" attach -q --mode sample -o p -p "$program" 3>&- &
tool=$!
wait_for 30 has_names
is "after attaching" "$(names)" "$JAVA_NAMES"

flag() { jcmd "$program" VM.flags -all | awk '$2 == "DebugNonSafepoints" { print $4 }'; }
flag_is() { [ "$(flag)" = "$1" ]; }
check "sampling sets DebugNonSafepoints" flag_is true
{ kill -KILL "$tool" && wait "$tool"; } 2>/dev/null
check "and it is cleared even if the tool is killed" wait_for 30 flag_is false
finish

for mode in auto sample; do
	must "$PERCALL" run -q --mode $mode -o p -- mono "$PROGRAMS/Named.exe"
	is "Mono, in mode $mode" "$(names)" "order-processing-worker-1 order-processing-worker-2"
done
