#!/bin/bash
# SPDX-License-Identifier: MIT
# Rates, events, blocked time, the whole machine, limits, and sampling without privilege.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/sample/stacks.sh
. "$HERE/stacks.sh"

on_one_cpu
build shapes
PROGRAMS=$ROOT/tests/lib build deny_perf
sample() { must "$PERCALL" run -q --mode sample -o p "$@"; }
refusal() { "$@" 2>&1 && echo "it was not refused"; }
off_cpu() { figure p "$1" '.off_cpu_ns / 1e9'; }

naps() {
	sample --blocked --source "$1" -- ./shapes naps 1000
	# A loaded machine makes naps look longer, and the looks at them rarer.
	between "$1: blocked time is by stack" "$(off_cpu long_nap)" 0.4 5
	between "$1: for the shorter naps too" "$(off_cpu short_nap)" 0.08 5
	is "$1: with whole stacks" "$(callers p long_nap) $(callers p naps)" "naps:null main:null"
}
each_source naps
build shapes -O0 -fno-omit-frame-pointer
sample --blocked -- ./shapes naps 400
is "blocked stacks are whole in frames that need the frame pointer" \
	"$(callers p long_nap) $(callers p naps)" "naps:null main:null"
build shapes

sample --skip 'leaf,spin' -- ./shapes split 200
is "--skip gives a function's samples to its caller" "$(count p ';(leaf|spin)(;|$)')" 0
between "which keeps them" "$(share p 'split;(heavy|light)')" 80 100
sample --max-paths 16 -- sh -c './shapes split 200; ./shapes split 200; ./shapes split 200'
is "at the limit of paths the profile says so" "$(query p .capped)" true
between "and no sample is lost" "$(share p 'leaf|spin')" 75 100

SPIN_ON_TICKS=1 must ./deny_perf "$PERCALL" run -q --mode sample -o p -- ./shapes split 300
is "without perf, timer signals take over" "$(query p .source)" clock
like "and a note gives the cause" "$(query p '.notes[]')" 'timer signals, because .*seccomp'
between "with whole stacks" "$(share p '^_start;.*;main;split;')" 85 100
build shapes -static 2>/dev/null
like "a static program is told what it lacks" "$(./deny_perf "$PERCALL" run -q -o p -- ./shapes split 10 2>&1)" \
	'is statically linked, so only perf can sample it'
build shapes
like "an event needs perf" "$(refusal ./deny_perf "$PERCALL" run --mode sample -e page-faults -- true)" \
	'^percall: sampling on an event needs perf, but .*seccomp'
like "so does -a" "$(refusal ./deny_perf "$PERCALL" run -a -- true)" '^percall: -a needs perf'
like "an event that cannot be sampled is refused" \
	"$(refusal "$PERCALL" run --mode sample -e interrupts -- true)" 'interrupts can be counted, but not sampled'

if ! has_perf; then
	skip "rates and events" "perf_event_open is denied"
	exit 0
fi

sample -F 200 -- ./shapes split 500
between "-F 200 for half a second" "$(query p .samples)" 80 150
# The kernel lowers its limit by itself, where a PMU's interrupts are slow.
limit=$(cat /proc/sys/kernel/perf_event_max_sample_rate)
hz=$((limit < 8000 ? limit / 2 : 4000))
sample -F $hz -- ./shapes split 250
between "-F $hz for a quarter" "$(query p '.samples + .samples_lost')" "$hz * 0.2" "$hz * 0.375"
sample -e page-faults -- ./shapes faults 100
near "samples on page faults add up to the pages touched" "$(figure p touch '.total["page-faults"]')" 200000 15
between "and few are elsewhere" "$(figure p leaf '.total["page-faults"]')" 0 10000
between "ticks are sampled beside them" "$(figure p leaf ".total.ticks / $(query p .tick_hz)")" 0.05 1

# The tool stands still while the program makes more samples than any ring holds.
"$PERCALL" run -q --mode sample -o p -- sh -c 'touch started; until [ -e go ]; do :; done; touch ended' &
wait_for 30 test -e started
kill -STOP $!
child=$(pgrep -P $!)
busy_ticks() { [ "$(awk '{ print $14 + $15 }' "/proc/$child/stat")" -ge "$1" ]; }
wait_for 120 busy_ticks $((30 + 30 * $(nproc)))
: >go
kill -CONT $!
wait $!
between "samples that find no room are counted as lost" "$(query p .samples_lost)" 10 1e6

if [ "$(id -u)" != 0 ]; then
	skip "kernel frames, -a and another user" "not root"
	exit 0
fi

echo 500 >limit
# shellcheck disable=SC2016
limited() { unshare --mount sh -c 'mount --bind limit /proc/sys/kernel/perf_event_max_sample_rate && exec "$@"' - "$@"; }
if limited true 2>/dev/null; then
	must limited "$PERCALL" run -q --mode sample -o p -- ./shapes split 10
	like "a rate above the kernel's limit is lowered to that" "$(query p '.sample_hz, .notes[]')" \
		'^500.*perf_event_max_sample_rate'
else
	skip "a rate above the kernel's limit" "cannot make namespaces"
fi

sample -- ./shapes syscalls 300
between "kernel frames go on from the program's" "$(share p '^_start;.*;main;syscalls;.*getppid;.*(syscall|svc)')" 10 100

./shapes split 100000 &
must "$PERCALL" attach -a --for 1.5 -q -o p
stop $!
between "-a finds a process that was already running" "$(count p '^_start;.*;main;split;heavy;leaf')" 20 3000

chmod 777 .
mkdir build && must cp -a "$BUILD"/percall "$BUILD"/libpercall*.so* build/
as_nobody() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }
must as_nobody sh -c 'ulimit -l 0; exec build/percall run -q --blocked -o own -- ./shapes split 400'
between "another user, with no locked memory, gets whole stacks" "$(share own '^_start;.*;main;split;')" 85 100
if [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -gt 0 ]; then
	like "but not the whole machine" "$(refusal as_nobody build/percall run -a -o own -- true)" '^percall: -a needs'
else
	skip "but not the whole machine" "kernel.perf_event_paranoid allows it"
fi
