#!/bin/bash
# SPDX-License-Identifier: MIT
# What a probe adds to one call, through each way in and beside the peers; and how true its figures
# are for short functions. The floor is two bare reads of the timer, in the same run.
# shellcheck source=tests/lib/bench.sh
. "$(dirname "$0")/../lib/bench.sh"
set -e
ROUNDS=5
flags=(-O2 -pthread -I"$ROOT/lib/include")
calls=("${flags[@]}" -DPERCALL_DISABLE "$HERE/programs/calls.c")

gcc "${calls[@]}" -o plain
gcc "${calls[@]}" -finstrument-functions -o gcc-hooks
clang "${calls[@]}" -finstrument-functions-after-inlining -o clang-hooks
gcc "${calls[@]}" -pg -o gprof
clang "${calls[@]}" -fxray-instrument -fxray-instruction-threshold=1 -o xray
gcc "${flags[@]}" "$HERE/programs/calls.c" "${WITH_PERCALL[@]}" -o macros

run() { "$PERCALL" run -q -e ticks -o p "$@"; }
attached() {
	rm -f go attach.err
	CALLS_WAIT=go ./plain "$1" &
	local program=$!
	"$PERCALL" attach -e ticks --overhead 0 -o p -p $program 2>attach.err &
	wait_for 20 grep -qs measuring attach.err
	touch go
	wait
}
xray() {
	XRAY_OPTIONS='patch_premain=true xray_mode=xray-basic verbosity=0' \
		XRAY_BASIC_OPTIONS=func_duration_threshold_us=0 ./xray "$1" 2>/dev/null
	rm -f xray-log.*
}
# sample NAME COMMAND...: adds the ns for one call to NAME.ns.
sample() { "${@:2}" | cut -d' ' -f1 >>"$1.ns"; }

for ((round = 0; round < ROUNDS; round++)); do
	./plain 100 | awk '{ print $1 >>"plain.ns"; print $2 >>"floor.ns" }'
	sample idle ./macros 100
	for way in macros gcc-hooks clang-hooks plain; do
		sample "auto-$way" run -- "./$way" 100
	done
	sample attached attached 100
	"$PERCALL" report --format json p | jq -e '.calls >= 1e8' >/dev/null
	sample two run -- ./gcc-hooks 100 2
	sample exact-gcc-hooks run --mode exact -- ./gcc-hooks 5
	sample exact-plain run --mode exact -- ./plain 5
	sample gprof ./gprof 20
	sample uftrace uftrace record --no-libcall -d trace ./gcc-hooks 1
	sample xray xray 1
	sample callgrind valgrind -q --tool=callgrind --callgrind-out-file=/dev/null ./plain 2
done

floor=$(median floor.ns)
added() { calc "$(median "$1.ns") - $(median plain.ns)"; }
floors() { calc "$(added "$1") / $floor"; }
note() { printf '%.2f ns %s' "$(added "$1")" "$(spread "$1.ns")"; }
own() { target "$1" "$(floors "$2")" floors '<=' "$3" "$(note "$2")"; }

row 'the floor: two bare reads of the timer' "$floor" ns "$(spread floor.ns)"
own 'macros while nothing records' idle 0.05
own 'auto, macros' auto-macros 0.333
own 'auto, gcc hooks' auto-gcc-hooks 0.333
own 'auto, clang hooks' auto-clang-hooks 0.333
own 'auto, patched' auto-plain 0.5
own 'auto, attached' attached 0.5
own 'exact, gcc hooks' exact-gcc-hooks 2
own 'exact, patched' exact-plain 2
for peer in gprof callgrind xray uftrace; do
	row "$peer" "$(floors $peer)" floors "$(note $peer)"
done
target 'two busy threads against one' "$(calc "$(added two) / $(added auto-gcc-hooks)")" times '<=' 1.1

gcc "${flags[@]}" -finstrument-functions "$HERE/programs/short.c" -o short-hooks
gcc "${flags[@]}" "$HERE/programs/short.c" -o short-patched
for way in hooks patched; do
	for mode in auto exact; do
		for ((round = 0; round < 3; round++)); do
			run --mode $mode -- ./short-$way >truth
			"$PERCALL" report --format json p |
				jq -r '.functions[] | "\(.name) \(.per_call.ticks.p50)"' |
				awk -v to=$way.$mode 'NR == FNR { p50[$1] = $2; next }
					{ print p50[$1] - $2 >>to "." $1; print $2 >>$1 ".true" }' - truth
		done
		for name in ticks_35 ticks_70 ticks_200 ticks_2000 parent; do
			true=$(median $name.true) error=$(median $way.$mode.$name)
			size=$(calc "$error < 0 ? -($error) : $error")
			if [ $name = parent ]; then
				target "$mode, $way: p50 of a parent of ten 20-tick calls is off by" \
					"$(calc "100 * $size / $true")" % '<=' 25 "$error of $true ticks"
			else
				target "$mode, $way: p50 of a call of ${true%.*} ticks is off by" "$size" ticks \
					'<=' "$(calc "$true / 20 > 12 ? $true / 20 : 12")"
			fi
		done
	done
done

# peak_kib COMMAND...: the most memory that the command had.
peak_kib() { run -- /usr/bin/time -f %M -o peak "$@" >/dev/null && cat peak; }
few=$(peak_kib ./gcc-hooks 1) many=$(peak_kib ./gcc-hooks 1000)
target 'memory after 10^9 calls, less that after 10^6' $((many - few)) KiB '<=' 256 "of $few KiB"
gcc -O2 -D_GNU_SOURCE -pthread -finstrument-functions "$ROOT/tests/record/programs/threads.c" -o threads
/usr/bin/time -f %M -o unprofiled ./threads 1000 1000
target 'memory for an idle thread' "$(calc "($(peak_kib ./threads 1000 1000) - $(cat unprofiled)) / 1000")" KiB '<=' 64
