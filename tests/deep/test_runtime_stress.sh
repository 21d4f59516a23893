#!/bin/bash
# SPDX-License-Identifier: MIT
# Real compilers, many times over, must neither hang nor crash, and must write the same files.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/runtime/common.sh
. "$ROOT/tests/runtime/common.sh"

RUNS=${RUNS:-100}

# stress WHAT RUNS MODE COMMAND...: COMMAND writes into the folder "out".
stress() {
	local what=$1 runs=$2 mode=$3 bad=0 run expected
	shift 3
	rm -rf out && mkdir out
	must "$@"
	expected=$(find out -type f -size +0 | sort | xargs wc -c)
	for ((run = 0; run < runs; run++)); do
		rm -rf out p && mkdir out
		timeout -s KILL 300 "$PERCALL" run -q --mode "$mode" -o p -- "$@" &&
			[ "$(find out -type f -size +0 | sort | xargs wc -c)" = "$expected" ] &&
			[ "$(query p '.functions | length > 50')" = true ] || bad=$((bad + 1))
	done
	is "$runs runs of $what in mode $mode: failures" $bad 0
}

cp "$ROOT"/tests/runtime/programs/*.{java,cs} .
javac=(javac -d out ./*.java)
mcs=(mcs -out:out/program.exe Unwinding.cs)
stress javac "$RUNS" sample "${javac[@]}"
stress mcs "$RUNS" sample "${mcs[@]}"
stress javac $((RUNS / 10 + 1)) auto "${javac[@]}"
stress mcs $((RUNS / 10 + 1)) auto "${mcs[@]}"

# The verifier checks the rewriter's work on every class that FOP loads, the JDK's included.
write_book 2
JAVA_ARGS=-Xverify:all must "$PERCALL" run -q -o p --only 'org.*,java*,jdk.*,sun.*,com.*' -- \
	fop -q "$FOP_EXAMPLE" book.pdf
between "FOP and the JDK verify and run with probes: methods" \
	"$(query p '[.functions[] | select(.calls > 0)] | length')" 6000 100000
is "no class was left out" "$(query p '.skipped[] | select(.name | endswith("*")) | .name')" ""

# Code is thrown away all the time, and other code takes its place. With less room the VM gives up.
"$PERCALL" run -q --mode sample -F 10000 -o p -- java -XX:ReservedCodeCacheSize=4m -Xcomp \
	-XX:TieredStopAtLevel=1 -XX:+PrintCompilation Layers 10000 >compiled
is "the VM runs in a tiny code cache" $? 0
between "and throws code away" "$(grep -c 'made zombie' compiled)" 100 1e9
is "no stack is impossible meanwhile" "$(impossible_layers p)" ""
