#!/bin/bash
# SPDX-License-Identifier: MIT
# Random, awkward machine code: it must compute the same, and its own counts must be ours.
# shellcheck source=tests/patch/common.sh
. "$(dirname "$0")/common.sh"

must gcc -O1 -o weave "$PROGRAMS/weave.c"
must gcc -O2 -c "$PROGRAMS/woven.c"

for seed in ${SEEDS:-1 2 3}; do
	./weave "$seed" 2000 >code.s
	must gcc -o plain woven.o code.s
	must gcc -o counting -Wa,--defsym,COUNT=1 woven.o code.s
	profile "seed $seed" -- ./plain
	./counting | grep ^f | sort >truth
	jq -r '.functions[] | select(.calls) | "\(.name) \(.calls)"' p.json | grep '^f[0-9]' | sort >ours
	is "seed $seed: counts are the program's own" "$(comm -13 truth ours | head -5)" ""
	is "seed $seed: the rest are listed as skipped" \
		"$(comm -23 truth ours | cut -d' ' -f1 | sort)" "$(jq -r '.skipped[].name' p.json | sort)"
	between "seed $seed: most are probed even so" "$(wc -l <ours)" 1600 2000
	# Calls go down five levels at most, under main > run_all > call; an import or a mark ends them.
	between "seed $seed: no call is left open" "$(jq '[.paths[].depth] | max' p.json)" 4 8
done

# The tool dies after a few pages of each attach and detach, and the next one carries on from there.
./weave 4 1000 >code.s
must gcc -no-pie -pthread -o busy woven.o code.s
must gcc -O2 -shared -fPIC -o mortal.so "$PROGRAMS/mortal.c"
coproc BUSY { exec ./busy serve; }
busy=$BUSY_PID
ask() {
	local answer=silent
	echo >&"${BUSY[1]}" && read -r -t 120 answer <&"${BUSY[0]}"
	echo "$answer" >>answers
}
ask
deaths=0 partly=0
for pages in $(seq 1 3 70); do
	(LD_PRELOAD=$PWD/mortal.so LOW=0x400000 HIGH=0x500000 PAGES=$pages \
		"$PERCALL" attach -q -p "$busy" --for 0.01 --overhead 0 -o p; exit $?) 2>/dev/null
	[ $? != 137 ] || deaths=$((deaths + 1))
	[ "$(code_differences "$busy" busy)" = 0 ] || partly=$((partly + 1))
	ask
done
between "the tool was killed between pages" $deaths 5 24
between "and left edits behind" $partly 5 24
is "the program computed on correctly" "$(sort answers | uniq -c | xargs)" "25 right"
must "$PERCALL" attach -q -p "$busy" --for 0.2 -o p
is "a later tool restores every byte" "$(code_differences "$busy" busy)" 0
