#!/bin/bash
# SPDX-License-Identifier: MIT
# What PERCALL_READ costs: in time on this machine, and in instructions in the emulated guests.
# shellcheck source=tests/lib/bench.sh
. "$(dirname "$0")/../lib/bench.sh"
# shellcheck source=tests/counter/common.sh
. "$ROOT/tests/counter/common.sh"
set -e
programs=$ROOT/tests/counter/programs

gcc "${COMPILE[@]}" "$programs/clocks.c" "${WITH_PERCALL[@]}" -lpapi -o clocks
./clocks | awk '{ print $2 >$1 ".ns" }'
time_row() { row "$1" "$(median "$2.ns")" ns "$(spread "$2.ns")"; }
time_row 'bare timer' timer
time_row "PERCALL_READ of ticks, $(cat source.ns) source" best
time_row 'PERCALL_READ of ticks, clock source' clock
time_row 'PERCALL_READ_FENCED of ticks' fenced
time_row CLOCK_THREAD_CPUTIME_ID cputime
time_row PAPI_get_virt_cyc papi
target 'PERCALL_READ is faster than CLOCK_THREAD_CPUTIME_ID by' "$(calc "$(median cputime.ns) / $(median best.ns)")" times '>=' 30
target 'PERCALL_READ is faster than PAPI_get_virt_cyc by' "$(calc "$(median papi.ns) / $(median best.ns)")" times '>=' 30

# instructions ARCH WAY COUNTERS
instructions() { awk -v way="$2" -v n="$3" '$1 == way && $2 == n { print $3 }' "$1.counts"; }

# table ARCH WAY...
table() {
	local way n
	local -A titles=([module]='PERCALL_READ, module' [perf]='PERCALL_READ, perf'
		[user-page]="perf's user page" [papi]=PAPI_read [read]='read()')
	for n in 1 2 4; do
		for way in "${@:2}"; do
			row "$1 guest, $n at once: ${titles[$way]}" "$(instructions "$1" "$way" $n)" instr
		done
	done
}

gcc "${COMPILE[@]}" -DWITH_PAPI "$programs/peers.c" "$BUILD/libpercall.a" -lpapi -o peers
# PAPI gives up at Debian's default setting, even for root.
VM_KERNEL_OPTIONS=sysctl.kernel.perf_event_paranoid=2 "$ROOT/tests/vm/run" ./peers >x86_64.counts
table x86_64 module perf user-page papi read
target 'one counter through the module' "$(instructions x86_64 module 1)" instr '<=' 20
for peer in user-page papi; do
	target "four counters, against $peer" \
		"$(calc "$(instructions x86_64 module 4) / $(instructions x86_64 $peer 4)")" times '<=' 0.5
done

make -s -C "$ROOT" ARCH=arm64 B="$BUILD/arm64" lib >/dev/null
aarch64-linux-gnu-gcc "${COMPILE[@]}" "$programs/peers.c" "$BUILD/arm64/libpercall.a" -o peers
"$ROOT/tests/vm/run" --arch arm64 ./peers >arm64.counts
table arm64 module perf user-page read
target 'four counters on arm64, against user-page' \
	"$(calc "$(instructions arm64 module 4) / $(instructions arm64 user-page 4)")" times '<=' 0.5
