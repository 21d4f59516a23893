#!/bin/bash
# SPDX-License-Identifier: MIT
# Reports and exports of a million call paths, and merging 1,000 profiles of Duktape.
# shellcheck source=tests/lib/bench.sh
. "$(dirname "$0")/../lib/bench.sh"

# measure COMMAND...: sets wall (the median of three), cpu and mib. The output is read, and dropped.
measure() {
	: >walls
	for _ in 1 2 3; do
		seconds drained /usr/bin/time -o peak -f '%M %U %S' "$@" >>walls || exit 1
	done
	wall=$(median walls)
	read -r kib user system <peak
	mib=$(calc "$kib / 1024") cpu=$(calc "$user + $system")
}
drained() { "$@" | cat >/dev/null; }

"$BUILD/tests/report/programs/grow" large 1000000 10000 1 || exit 1
"$BUILD/tests/report/programs/grow" small 100000 1000 1 || exit 1
most_mib=0 worst_growth=0 worst=
for arguments in '-v flat' '-v tree --min 0' '-v bottom-up' '-v graph' '-f json' '-f csv' '-f folded' \
	'-f callgrind' '-f pprof' '-f speedscope' '-f html'; do
	read -ra words <<<"$arguments"
	measure "$PERCALL" report "${words[@]}" small
	tenth=$wall
	measure "$PERCALL" report "${words[@]}" large
	target "report $arguments, a million paths" "$wall" s '<=' 1 "$(spread walls), $cpu s of CPU, ${mib%.*} MiB"
	most_mib=$(calc "($mib > $most_mib ? $mib : $most_mib)")
	[ "$(calc "($wall / $tenth > $worst_growth)")" = 0 ] || worst_growth=$(calc "$wall / $tenth") worst=$arguments
done
target "most memory of any of them" "$most_mib" MiB '<=' 300
read -ra words <<<"$worst"
bytes() { "$PERCALL" report "${words[@]}" "$1" | wc -c; }
target "ten times the paths, the worst of them" "$worst_growth" times '<=' 12 \
	"about ten; $worst, which writes $(printf %.1f "$(calc "$(bytes large) / $(bytes small)")") times as much"

# odd SHAPE SIZE WHAT OPTION...: the report that this shape is hardest on.
odd() {
	"$BUILD/tests/report/programs/shape" odd "$1" "$2" || exit 1
	measure "$PERCALL" report "${@:4}" odd
	target "report ${*:4}, $3" "$wall" s '<=' 1 "$cpu s of CPU, ${mib%.*} MiB"
}
odd deep 5000 "5,000 functions deep" -v bottom-up
odd wide 200000 "200,000 functions wide" -f json
odd threads 5000 "5,000 threads" --focus step_1 -c +p99
odd processes 5000 "5,000 processes" -v processes
odd names 20000 "20,000 names of 2 KB" -s name

# Ten runs, a hundred times over.
for run in 0 1 2 3 4 5 6 7 8 9; do
	"$PERCALL" run -q -o "duk.$run" -- "$BUILD/demo/duk-hooks" "$ROOT/demo/work.js" $((1 + run % 4)) >/dev/null || exit 1
	for copy in {00..99}; do
		ln "duk.$run" "rank.$copy$run"
	done
done
measure "$PERCALL" merge -o sum rank.0??
tenth=$wall tenth_mib=$mib
measure "$PERCALL" merge -o sum rank.*
target "merge 1,000 profiles of Duktape" "$wall" s '<=' 5 \
	"$(spread walls), $cpu s of CPU, $("$PERCALL" report -f json sum | jq '.paths | length') paths"
target "its time, against 100 profiles" "$(calc "$wall / $tenth")" times '<=' 12 "about ten"
target "its memory, against 100 profiles" "$(calc "$mib / $tenth_mib")" times '<=' 1.2 "${mib%.*} MiB"
