#!/bin/bash
# SPDX-License-Identifier: MIT
# An endless chain of tail jumps takes no memory, and each of its calls has its own time.
# shellcheck source=tests/record/common.sh
. "$(dirname "$0")/common.sh"

if [ "$(uname -m)" != x86_64 ]; then
	skip "loops of tail jumps" "compiler hooks keep a call from becoming a jump"
	exit
fi

build patched tail_loops.c
for mode in auto exact; do
	record --mode $mode -- ./program
	between "$mode: KiB of memory for 3 million jumps" "$(cat out)" 1 20000
	is "$mode: counts" \
		"$(for name in add load store rare repeat producer consumer; do figure p $name .calls; done | xargs)" \
		"500000 1000000 500000 9 500000 500001 500000"
	for name in add load rare producer consumer; do
		between "$mode: $name takes microseconds" "$(ms $name .per_call.ticks.p50)" 0 0.02
	done
	# Its five calls in each round are much alike, so none should be charged with the others.
	between "$mode: the total of one operation is its own" \
		"$(query p '[.functions[] | {(.name): .total.ticks}] | add | .add / .interpret')" 0.01 0.6
	like "$mode: the operations are called by what started the loop" "$(callers p store)" 'interpret:(499[0-9]{3}|500000)'
	is "$mode: a chain that ends keeps its callers" "$(callers p short_last)" short_first:100
done
