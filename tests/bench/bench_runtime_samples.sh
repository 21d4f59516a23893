#!/bin/bash
# SPDX-License-Identifier: MIT
# Sampling HotSpot: whole stacks on Apache FOP, none impossible, and the cost beside JFR.
# shellcheck source=tests/lib/bench.sh
. "$(dirname "$0")/../lib/bench.sh"
# shellcheck source=tests/runtime/common.sh
. "$ROOT/tests/runtime/common.sh"

ROUNDS=${ROUNDS:-8}
RENDERS=8

write_book 10
seconds "$PERCALL" run -q --mode sample -o p -- fop "$FOP_EXAMPLE" book.pdf >/dev/null
target "FOP, cold: Java samples with whole stacks" \
	"$(share p '^[^[]' '(^|;)(java|jdk|sun|com|org)\.|^\[broken stack\];\[')" % '>=' 98
seconds "$PERCALL" run -q --mode sample -F 5000 -o p -- java Layers 1500 >/dev/null
target "known call graph: impossible stacks" "$(impossible_layers p | wc -l)" stacks '<=' 0 \
	"in $("$PERCALL" report --format json p | jq .samples) samples"

# One warm JVM serves every measurement, since two differ by more than sampling costs.
for jar in fop batik-all commons-io commons-logging xmlgraphics-commons xml-apis-ext fontbox2; do
	CLASSPATH+=:/usr/share/java/$jar.jar
done
CLASSPATH+=:.
javac -nowarn -d . "$ROOT/tests/runtime/bench/WarmFop.java" || exit 1
coproc java -Djava.awt.headless=true -Xms512m -Xmn64m -XX:+AlwaysPreTouch \
	-Dorg.apache.commons.logging.Log=org.apache.commons.logging.impl.NoOpLog \
	WarmFop "$FOP_EXAMPLE"
jvm=$COPROC_PID

# render COUNT NAME: adds the times of each to NAME.wall and NAME.cpu.
render() {
	local i wall cpu
	for ((i = 0; i < $1; i++)); do
		echo >&"${COPROC[1]}"
		read -r wall cpu <&"${COPROC[0]}" || exit 1
		echo "$wall" >>"$2.wall"
		echo "$cpu" >>"$2.cpu"
	done
}

start_percall() {
	: >messages
	"$PERCALL" attach -p "$jvm" --mode sample -F "$1" -o p 2>messages &
	tool=$!
	wait_for 30 grep -q Ctrl-C messages
}
stop_percall() { kill -TERM "$tool" && wait "$tool"; }
start_jfr() {
	jcmd "$jvm" JFR.start name=bench settings=none +jdk.ExecutionSample#enabled=true \
		"+jdk.ExecutionSample#period=$((1000 / $1))ms" | grep -q Started
}
stop_jfr() { jcmd "$jvm" JFR.stop name=bench >/dev/null; }

# measure TOOL HZ: adds to TOOL.HZ.wall and .cpu the slowdown against the renders before and after.
measure() {
	rm -f without.* with.*
	render $((RENDERS / 2)) without
	"start_$1" "$2" || exit 1
	render $RENDERS spare # while the tool reads symbols, which it does once
	render $RENDERS with
	"stop_$1"
	render 1 spare
	render $((RENDERS / 2)) without
	for clock in wall cpu; do
		calc "100 * ($(median with.$clock) / $(median without.$clock) - 1)" >>"$1.$2.$clock"
	done
}

start_jfr 100 && start_percall 100 && render 150 spare && stop_jfr && stop_percall || exit 1
for ((round = 0; round < ROUNDS; round++)); do
	for hz in 100 1000; do
		measure percall $hz
		measure jfr $hz
	done
done

# detail NAME: the middle half of the rounds, and the figure that other work disturbs less.
detail() {
	sort -g "$1.wall" | awk -v cpu="$(median "$1.cpu")" '{ v[NR] = $1 } END {
		q = int(NR / 4); printf "%.1f to %.1f; %.1f in its CPU time\n", v[1 + q], v[NR - q], cpu }'
}

for limit in 100:1 1000:5; do
	hz=${limit%:*}
	target "FOP, warm: slowdown at $hz Hz" "$(median "percall.$hz.wall")" % '<=' "${limit#*:}" \
		"$(detail "percall.$hz")"
	row "FOP, warm: the same with JFR (Java threads only)" "$(median "jfr.$hz.wall")" % \
		"$(detail "jfr.$hz")"
done
