#!/bin/bash
# SPDX-License-Identifier: MIT
# percall run where a source or an event is out of reach: right figures, and one message.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/counter/common.sh
. "$HERE/common.sh"
stage
must gcc "${COMPILE[@]}" -finstrument-functions "$HERE/programs/calls.c" -o calls
must gcc "${COMPILE[@]}" -finstrument-functions "$HERE/programs/crowd.c" -Lbin "-Wl,-rpath,$SCRATCH/bin" \
	-lpercall -o crowd
export MOCK_ROOT=$SCRATCH/root

notes() { query "$1" "[.notes[] | select(test(\"$2\"))] | length"; }
refuses() { like "$1" "$("${@:3}" ./calls 2>&1; echo "status $?")" "$2.*status [1-9]"; }

# timed NAME SOURCE WORDS COMMAND...: the profile has the 20 ms of sleep off the CPU, and one note.
timed() {
	must "${@:4}" run -q -o p ./calls
	is "$1: the source" "$(query p .source)" "$2"
	is "$1: the calls" "$(figure p of_100000 .calls)" 200
	# A host that pauses this machine on its way into a sleep moves that one to the ticks.
	between "$1: all the sleep is there" \
		"$(figure p sleeper ".off_cpu_ns + .total.ticks * 1e9 / $(query p .tick_hz)")" 19.9e6 1e12
	between "$1: and not charged" "$(figure p sleeper .per_call.ticks.p50)" 0 "$(query p .tick_hz) / 1000"
	is "$1: one note gives the cause" "$(notes p "$3")" 1
}

timed seccomp clock seccomp ./deny_perf "$MOCK"
mock_file /proc/sys/kernel/perf_event_paranoid 3
timed 'paranoid 3' clock 'perf_event_paranoid is 3' env MOCK_PERF_ERRNO=13 "$MOCK"
if [ "$(uname -m)" = x86_64 ]; then
	timed 'no invariant TSC' clock CLOCK_THREAD_CPUTIME_ID env MOCK_UNSTEADY=1 "$MOCK"
	is 'no invariant TSC: ticks are ns' "$(query p .tick_hz)" 1000000000
fi

refuses 'a forced source that is denied' 'perf source: a seccomp filter' ./deny_perf "$MOCK" run --source PERF
refuses 'a forced module that is missing' 'module source: ' "$MOCK" run --source module
refuses 'an unknown source' 'PERCALL_SOURCE.*module, perf, clock' env PERCALL_SOURCE=tsc "$MOCK" run
refuses 'an unknown event' 'nearest: cycles' "$MOCK" run -e cyclse
refuses 'too many events' 'too many events: 17' "$MOCK" run -e "$(printf 'r%x,' {1..16})"
refuses 'an event of the module, without it' "'interrupts' with the module source" "$MOCK" run -e interrupts

if ! has_source perf as_user; then
	skip 'limits of the perf source' 'an ordinary user cannot have it here'
	exit
fi
timed 'another ABI' perf 'another ABI version' env MOCK_MODULE_ERRNO=71 "$MOCK"
timed 'counters that stay at zero' perf 'stay at zero' env MOCK_COUNTERS=4 MOCK_DEAD=1 "$MOCK"
is 'their zeros are not shown' "$(query p '.events | join(",")')" ticks
refuses 'asking for one of them' "'cache-misses'.*stay at zero" env MOCK_COUNTERS=4 MOCK_DEAD=1 "$MOCK" run -e cache-misses
refuses 'or for one that is not there' "'cycles'.*no counter" "$MOCK" run -e cycles
must env MOCK_COUNTERS=4 "$MOCK" run -q -o p ./calls
is 'counters that take a system call are no default' "$(query p '.events | join(",")')" ticks

mock_file /sys/bus/event_source/devices/cpu_core/type 4
mock_file /sys/bus/event_source/devices/cpu_core/cpus 1000-1007
mock_file /sys/bus/event_source/devices/cpu_atom/type 10
mock_file /sys/bus/event_source/devices/cpu_atom/cpus 0-999
refuses 'a raw event would miss one type of core' 'only one of.*taskset' env MOCK_COUNTERS=4 "$MOCK" run -e r01c2
unset MOCK_ROOT

if threads=$(past_allowance) && [ "$threads" -le 1000 ]; then
	(ulimit -l 0 && as_user "$STAGED" run --source perf -e ticks -q -o locked ./crowd "$threads" >/dev/null)
	is 'ulimit -l 0: every thread is counted' "$(figure locked work .calls)" "$threads"
	is 'with one note' "$(notes locked 'ulimit -l')" 1
else
	skip 'ulimit -l 0' 'the allowance here is too large to use up'
fi
like "ulimit -n 64: the program's own opens succeed" \
	"$(ulimit -n 64 && "$STAGED" run -q -e minor-faults -o few ./crowd 100)" 'files 20$'
is 'every thread has its calls' "$(figure few work .calls)" 100
is 'and the reduced coverage is reported' "$(notes few 'ulimit -n')" 1
