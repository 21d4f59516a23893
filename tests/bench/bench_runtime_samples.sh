#!/bin/bash
# SPDX-License-Identifier: MIT
# Sampling HotSpot: whole stacks on Apache FOP, none impossible, and the cost beside JFR.
# shellcheck source=tests/lib/bench.sh
. "$(dirname "$0")/../lib/bench.sh"
# shellcheck source=tests/runtime/common.sh
. "$ROOT/tests/runtime/common.sh"

ROUNDS=${ROUNDS:-4}
RENDERS=8

write_book 10
seconds "$PERCALL" run -q --mode sample -o p -- fop "$FOP_EXAMPLE" book.pdf >/dev/null
target "FOP, cold: Java samples with whole stacks" \
	"$(share p '^[^[]' '(^|;)(java|jdk|sun|com|org)\.|^\[broken stack\];\[')" % '>=' 98
seconds "$PERCALL" run -q --mode sample -F 5000 -o p -- java Layers 1500 >/dev/null
target "known call graph: impossible stacks" "$(impossible_layers p | wc -l)" stacks '<=' 0 \
	"in $(query p .samples) samples"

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

# render COUNT FILE: adds the time of each to FILE.
render() {
	local i ns
	for ((i = 0; i < $1; i++)); do
		echo >&"${COPROC[1]}"
		read -r ns <&"${COPROC[0]}" || exit 1
		echo "$ns" >>"$2"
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

# measure TOOL HZ: adds to the file TOOL.HZ the slowdown against the renders before and after.
measure() {
	rm -f without with
	render $((RENDERS / 2)) without
	"start_$1" "$2" || exit 1
	render 1 /dev/null
	render $RENDERS with
	"stop_$1"
	render 1 /dev/null
	render $((RENDERS / 2)) without
	calc "100 * ($(median with) / $(median without) - 1)" >>"$1.$2"
}

start_jfr 100 && start_percall 100 && render 150 /dev/null && stop_jfr && stop_percall || exit 1
for ((round = 0; round < ROUNDS; round++)); do
	for hz in 100 1000; do
		measure percall $hz
		measure jfr $hz
	done
done
for limit in 100:1 1000:5; do
	hz=${limit%:*}
	target "FOP, warm: slowdown at $hz Hz" "$(median "percall.$hz")" % '<=' "${limit#*:}" \
		"rounds: $(sort -g "percall.$hz" | xargs printf '%.1f ')"
	row "FOP, warm: the same with JFR, which sees Java threads only" "$(median "jfr.$hz")" % \
		"rounds: $(sort -g "jfr.$hz" | xargs printf '%.1f ')"
done
