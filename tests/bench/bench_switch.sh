#!/bin/bash
# SPDX-License-Identifier: MIT
# What the module adds to a context switch, in instructions, in the emulated guest on Linux 6.12.
# shellcheck source=tests/lib/bench.sh
. "$(dirname "$0")/../lib/bench.sh"

added() { awk -v name="$1" '{ v[$1] = $2 } END { print v[name] - v["unloaded"] }' costs; }

for arch in x86_64 arm64; do
	"$ROOT/tests/vm/run" --arch $arch --kernel 6.12 --cpus 1 \
		"$BUILD/tests/kmod/switch-cost-$arch" >costs || exit
	row "$arch: sched_yield and a switch, with no module" \
		"$(awk '$1 == "unloaded" { print $2 }' costs)" instr
	# The timer ticks that fall in a run can move its mean by one.
	target "$arch: added by a module with no users" "$(added idle)" instr '<=' 1
	row "$arch: added for other threads" "$(added others)" instr
	row "$arch: the same, while any thread has perf events" "$(added others_all_hooks)" instr
	row "$arch: added between threads that count ticks" "$(added ticks)" instr
	row "$arch: ticks, faults and interrupts" "$(added watched)" instr
	row "$arch: ticks and two hardware events" "$(added counters)" instr \
		"perf alone, for the two events: $(added perf_counters)"
done
