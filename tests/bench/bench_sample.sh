#!/bin/bash
# SPDX-License-Identifier: MIT
# Sampling at 1 kHz beside perf: whole stacks, overhead and file size, on Duktape at -O2.
# shellcheck source=tests/lib/bench.sh
. "$(dirname "$0")/../lib/bench.sh"

ROUNDS=7
# shellcheck disable=SC2016 # the inner shell expands it
program=(bash -c 'TIMEFORMAT="%R %U %S"; { time "$@" >/dev/null; } 2>&1' - "$BUILD/demo/duk" "$ROOT/demo/work.js" 35)

if ! perf record -q -N -e cpu-clock -o probe.data true 2>/dev/null; then
	echo "skipped: perf_event_open is denied, so there is nothing to compare with"
	exit 0
fi

# measure NAME [COMMAND...]: keeps the time of the program itself, and that of the whole command.
measure() {
	seconds "${@:2}" "${program[@]}" >>"$1.all" || exit 1
	awk '{ print $1 }' last.out >>"$1.own"
	awk '{ print $2 + $3 }' last.out >>"$1.cpu"
}
PERF=(perf record -q -N -e cpu-clock -F 1000)
for ((round = 0; round < ROUNDS; round++)); do
	measure plain
	measure percall "$PERCALL" run -q --mode sample -o percall.out --
	measure timers "$PERCALL" run -q --mode sample --source clock -o timers.out --
	measure perf "${PERF[@]}" --call-graph dwarf -o dwarf.data --
done
"${PERF[@]}" --call-graph fp -o fp.data -- "${program[@]}" >/dev/null

# The same cost without the noise of other programs, but also without that to the caches.
gcc -O2 -o gaps "$ROOT/tests/sample/programs/gaps.c" || exit 1
for ((round = 0; round < 5; round++)); do
	plain=$(./gaps)
	calc "$("$PERCALL" run -q --mode sample -o gaps.out -- ./gaps) - $plain" >>percall.gaps
	calc "$("${PERF[@]}" --call-graph dwarf -o gaps.data -- ./gaps) - $plain" >>perf.gaps
done

# overhead NAME KIND: the median, over the rounds, of the percentage added.
overhead() {
	paste "$1.$2" "plain.$2" | awk '{ print 100 * ($1 / $2 - 1) }' >ratios
	median ratios
}
whole() { "$PERCALL" report --format json "$1" | jq '100 - 100 * .samples_broken / .samples'; }
whole_in_perf() {
	perf script -i "$1" -F tid,ip,sym --no-inline 2>/dev/null |
		awk -v RS= '/ (main|_start)(\n|$)/ { whole++ } END { print 100 * whole / NR }'
}

target "sample: whole stacks" "$(whole percall.out)" % '>=' 99
target "sample: whole stacks, on timer signals" "$(whole timers.out)" % '>=' 99
row "sample: whole stacks, perf by DWARF" "$(whole_in_perf dwarf.data)" %
row "sample: whole stacks, perf by frame pointers" "$(whole_in_perf fp.data)" %
target "sample: overhead in the program" "$(overhead percall own)" % '<=' 5 "plain $(spread plain.own)"
row "sample: overhead in the program, on timer signals" "$(overhead timers own)" %
row "sample: overhead in the program, perf by DWARF" "$(overhead perf own)" %
target "sample: CPU time added to the program" "$(overhead percall cpu)" % '<=' 5 "plain $(spread plain.cpu)"
row "sample: CPU time added, perf by DWARF" "$(overhead perf cpu)" %
target "sample: time spent interrupted" "$(median percall.gaps)" % '<=' 5 "$(spread percall.gaps)"
row "sample: time spent interrupted, perf by DWARF" "$(median perf.gaps)" % "$(spread perf.gaps)"
target "sample: program's time, over that with perf" "$(calc "$(median percall.own) / $(median perf.own)")" x '<=' 1
target "sample: time to the saved profile, over perf's" "$(calc "$(median percall.all) / $(median perf.all)")" x '<=' 1
target "sample: file size, over perf's" "$(calc "$(stat -c %s percall.out) / $(stat -c %s dwarf.data)")" x '<=' 0.05
ours=$(seconds "$PERCALL" report --format folded percall.out)
theirs=$(seconds perf script -i dwarf.data --no-inline)
target "sample: time to print the stacks, over perf's" "$(calc "$ours / $theirs")" x '<=' 0.5
