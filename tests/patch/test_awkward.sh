#!/bin/bash
# SPDX-License-Identifier: MIT
# Hand-written code is patched safely, or left alone with a reason.
# shellcheck source=tests/patch/common.sh
. "$(dirname "$0")/common.sh"

must gcc -O2 -o awkward "$PROGRAMS/awkward.c" "$PROGRAMS/awkward.S" -lm
is "the program finds its registers kept" "$(./awkward | tail -1)" "0 registers lost"

for mode in auto exact; do
	profile $mode --mode $mode -- ./awkward
	is "$mode: a loop at the top is one call" "$(calls loop_at_3 loop_at_0)" "1000 1000"
	is "$mode: a jump into the middle is no call" "$(calls host table_host table_intruder)" \
		"1000 1000 1000"
	is "$mode: three bytes are enough" "$(calls tiny)" 1000
	is "$mode: flags and the red zone" "$(calls sets_carry takes_carry) $(called_by takes_below)" \
		"1000 1000 gives_below:1000"
	is "$mode: callers that keep registers" "$(calls small nested.0 keeps_last)" "3000 2000 1000"
	is "$mode: a conditional tail call" "$(calls maybe_jumps) $(called_by jumped_to)" \
		"1000 maybe_jumps:500"
	is "$mode: a million mutual tail calls" "$(calls ping pong)" "500000 499999"
	between "$mode: they leave a shallow tree" "$(jq '[.paths[].depth] | max' p.json)" 3 6
	is "$mode: jumps to libc" "$(called_by sprintf) $(called_by sinl) $(called_by access)" \
		"forwards:1 forwards_long:1 looks_up:1"
	between "$mode: a call lasts as long as what it jumps to" "$(figure p naps .off_cpu_ns)" 45e6 60e9
	is "$mode: or else says that it does not" "$(called_by '[jump to unprobed code]' | grep -o 'table_intruder:[0-9]*') $(figure p table_intruder .estimated)" \
		"table_intruder:500 true"
done

like "a jump into a neighbour" "$(refusal intruder)" 'middle of another function'
like "data in the code" "$(refusal with_data)" 'holds data'
like "data with a name" "$(refusal bare_label)" 'may be data'
like "a computed jump" "$(refusal computed)" 'computed address'
like "running on" "$(refusal runs_on)" 'runs on into the next'
like "one byte" "$(refusal lone_ret)" 'no room'
is "nothing else is skipped" "$(jq '.skipped | length' p.json)" 6
