#!/bin/bash
# SPDX-License-Identifier: MIT
# What counting adds to a managed call, beside the runtimes' own ways of seeing every call.
# shellcheck source=tests/lib/bench.sh
. "$(dirname "$0")/../lib/bench.sh"
# shellcheck source=tests/runtime/common.sh
. "$ROOT/tests/runtime/common.sh"

# ns_per_call ROUNDS COMMAND...: the slope from one round to ROUNDS, which leaves start-up out.
ns_per_call() {
	local rounds=$1 short long acks fibs taks
	shift
	for _ in 1 2 3; do
		short=$(seconds "$@" 1) && long=$(seconds "$@" "$rounds") || exit 1
		read -r acks fibs taks _ <last.out
		calc "($long - $short) * 1e9 / (($acks + $fibs + $taks) * (1 - 1 / $rounds))"
	done >slopes
	median slopes
}

# compare RUNTIME PEER PEER_OPTION COMMAND PROGRAM
compare() {
	local plain auto exact peer
	plain=$(ns_per_call 2000 "$4" "$5")
	auto=$(ns_per_call 1500 "$PERCALL" run -q -o p -- "$4" "$5")
	exact=$(ns_per_call 100 "$PERCALL" run -q --mode exact -o p -- "$4" "$5")
	peer=$(ns_per_call 20 "$4" "$3" "$5")
	row "$1: added to a call, auto" "$(calc "$auto - $plain")" ns
	row "$1: added to a call, exact" "$(calc "$exact - $plain")" ns
	row "$1: added to a call, $2" "$(calc "$peer - $plain")" ns
	target "$1: auto against $2" "$(calc "($auto - $plain) / ($peer - $plain)")" ratio '<=' 0.05
}

compare HotSpot "JVMTI method events" -agentpath:"$PROGRAMS/libevents.so" java Recursion
compare Mono log:calls --profile=log:calls,calldepth=100000,output=calls.mlpd mono \
	"$PROGRAMS/Recursion.exe"
