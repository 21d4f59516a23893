#!/bin/bash
# SPDX-License-Identifier: MIT
# Random call graphs, against the program's own count of each edge.
# shellcheck source=tests/record/common.sh
. "$(dirname "$0")/common.sh"

edges() {
	query p '.edges[] | select(.callee | test("^f[0-9]+$")) | "\(.caller) \(.callee) \(.calls)"' | sort
}

# Self plus children is the total, on every path and for the whole.
# shellcheck disable=SC2016 # the variables are jq's
adds_up() {
	query p '(reduce (.paths[] | select(.parent)) as $path ({}; .["\($path.parent)"] += $path.total.ticks)) as $inner |
		all(.paths[]; .self.ticks >= 0 and .self.ticks + ($inner["\(.id)"] // 0) == .total.ticks) and
		([.functions[].self.ticks] | add) == .total.ticks and
		.total.ticks as $all | all(.functions[]; .total.ticks <= $all)' 2>&1
}

seed=0
for way in "${WAYS[@]}"; do
	build "$way" graph.c
	for mode in auto exact; do
		seed=$((seed + 1))
		record --mode $mode -- ./program $seed 20000
		is "$way $mode, seed $seed: edges" "$(edges)" "$(sort out)"
	done
done
is "the tree adds up" "$(adds_up)" true
record --mode exact -e ticks -- ./program 5 20000
is "exact: every call is in its histogram" "$("$PERCALL" report --format json --histograms p |
	jq -c '[.functions[] | select(.name | test("^f[0-9]+$")) |
		([.per_call.ticks.histogram[][1]] | add) - .calls] | unique')" '[0]'

for way in "${MAIN_WAYS[@]}"; do
	build "$way" graph.c
	record --max-paths 3000 -- ./program 77 2000000
	is "$way past the cap: no call is lost" "$(edges)" "$(sort out)"
	like "$way past the cap: it says so" "$(query p '.notes[]')" "cap of 3000"
	between "$way past the cap: paths stay within it" "$(query p '.paths | length')" 2000 3500
	is "$way past the cap: the tree adds up" "$(adds_up)" true
done
