#!/bin/bash
# SPDX-License-Identifier: MIT
# Attaching to a JVM that is running, and leaving it as it was.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/runtime/common.sh
. "$ROOT/tests/runtime/common.sh"

coproc java Server 2>errors
jvm=$COPROC_PID

ask() {
	echo "$1" >&"${COPROC[1]}"
	read -r -t 120 answer <&"${COPROC[0]}"
}
has_agent_thread() { grep -qx percall /proc/"$jvm"/task/*/comm 2>/dev/null; }
lacks_agent_thread() { ! has_agent_thread; }

# attach OPTION...: returns once percall says that it is measuring.
attach() {
	: >messages
	"$PERCALL" attach -p "$jvm" -o a "$@" 2>messages &
	tool=$!
	must wait_for 60 grep -qi 'ctrl-c' messages
}
detach() { kill -TERM "$tool" && wait "$tool"; }

ask 7
for round in first second; do
	attach --overhead 0%
	ask 700000
	ask 7
	detach
	is "$round attach: counts are exact" "$(figure a Server.serve .calls) $(callers a Server.step)" \
		"2 Server.serve:700007"
	check "$round attach: the agent leaves" wait_for 60 lacks_agent_thread
done

attach
hot=0
has_lost_probes() { ask 7000000 && ((++hot % 10 == 0)) && [ "$(figure a Server.step .partial)" = true ]; }
wait_for 120 has_lost_probes
ask 7
detach
is "by default, a method that is too hot loses its probes" \
	"$(figure a Server.step .partial) $(query a '.skipped[].name')" "true Server.step"
is "and the others keep theirs" "$(figure a Server.serve .calls)" $((hot + 1))
must wait_for 60 lacks_agent_thread

attach --mode sample
for _ in {1..20}; do ask 70000000; done
detach
between "sampling needs no agent" "$(share a 'JavaMain;.*Server\.main;Server\.serve' 'Server\.(serve|step)')" 95 100

is_restored() { ask 7 && extra=$((extra + 7)) && lacks_agent_thread; }
extra=0
attach --overhead 0%
kill -STOP "$tool"
must wait_for 90 is_restored
kill -CONT "$tool"
check "the agent comes back to a tool that was suspended" wait_for 60 has_agent_thread

kill -KILL "$tool"
wait "$tool" 2>/dev/null
check "the agent leaves when its tool is killed" wait_for 90 is_restored

ask 0
is "the program's results are right throughout" "$answer" \
	$(((7 + 2 * 700007 + hot * 7000000 + 7 + 20 * 70000000 + extra) * 3))
is "and it has printed nothing" "$(cat errors)" ""
