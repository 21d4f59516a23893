#!/bin/bash
# SPDX-License-Identifier: MIT
# What functions are charged, against the kernel's own account of CPU time.
# shellcheck source=tests/record/common.sh
. "$(dirname "$0")/common.sh"

check_times() {
	near "$1: a rival is not charged" "$(ms spinner .per_call.ticks.p50)" "$(cat out) / 10" 5
	between "$1: nor is sleep" "$(ms sleeper .per_call.ticks.p50)" 0 1
	between "$1: which is time off the CPU" "$(figure p sleeper '.off_cpu_ns / 1e6')" 195 1e5
	is "$1: every call is counted" "$(figure p stalls .calls)" 3000000
	between "$1: one stall in millions shows in max" "$(ms stalls .per_call.ticks.max)" 11 1000
	between "$1: but not in p99" "$(ms stalls .per_call.ticks.p99)" 0 0.01
	between "$1: and shows in the total" "$(ms stalls .total.ticks)" 8 1000
}

for way in "${MAIN_WAYS[@]}"; do
	build "$way" times.c
	for source in perf clock; do
		for mode in auto exact; do
			if record --source $source --mode $mode -- ./program 2>err; then
				check_times "$way $source $mode"
			elif grep -q 'perf_event' err; then
				skip "$way $source $mode" "perf is denied here"
			else
				fail "$way $source $mode" "$(cat err)"
			fi
		done
	done
done

build gcc-hooks times.c
if [ "$(id -u)" = 0 ]; then
	# Where another user can run it.
	cp -a "$PERCALL" "$BUILD"/libpercall*.so* .
	chmod 777 .
	rm -f p
	setpriv --reuid=65534 --regid=65534 --clear-groups ./percall run -q -o p -- ./program >out
	check_times "an ordinary user"
fi

for way in "${MAIN_WAYS[@]}"; do
	build "$way" shares.c
	record -- ./program
	is "$way: a short function is timed in part, and marked" \
		"$(figure p tiny '"\(.calls) \(.timed_calls < .calls / 10) \(.estimated)"')" "10000000 true true"
	is "$way: a long one is measured" "$(figure p large '"\(.timed_calls) \(.estimated)"')" "1 false"
	# The program's own figure includes what the samples took.
	between "$way: the long one has its true time" "$(ms large .self.ticks)" "$(cat out) * 0.75" "$(cat out) * 1.05 + 300"
	between "$way: the probes' cost is given" "$(query p .overhead.ticks)" 1e6 1e11
done

build gcc-hooks masked.c
record --source clock -- ./program
read -r pending spent <out
is "the program never sees the timer's signal" "$pending" -1
between "nor does blocking signals lose its time" "$(ms step .self.ticks)" "$spent * 0.4" "$spent * 1.2"

build patched rare.c
record -- ./program
is "what is taken off for a sample leaves a rare function's other calls their time" \
	"$(query p '[.functions[] | select(.name | test("^rare")) | .total.ticks > 0] | map(select(.)) | length')" 1000
