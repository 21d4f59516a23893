#!/bin/bash
# SPDX-License-Identifier: MIT
# stat, list and doctor on this machine, and on mocks of others.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/counter/common.sh
. "$HERE/common.sh"
stage
export MOCK_ROOT=$SCRATCH/root
EPERM=1 EACCES=13 EPROTO=71

doctor() { env "$@" "$MOCK" doctor 2>&1; echo "status $?"; }

# Hardware counters that are truly at fault are for doctor to report, and no fault of its own.
like 'doctor proves time and software counts here' "$("$STAGED" doctor; echo "status $?")" \
	'IN USE.*ticks +[0-9.]+ ns.*(ok +(ticks|voluntary|page)[^F]*){4}.*( 0 failed.*status 0|FAILED +(instr|branch|cycles).*status 1)'
like 'and passes where there is no PMU' "$(doctor)" '4 passed, 0 failed.*status 0'
like 'list has ticks' "$("$STAGED" list)" ' ticks +(module|perf|clock) '
is 'list takes globs in any case' "$("$MOCK" list --all 'BRANCH-M*' | awk 'NR > 1 { print $1, $2 }')" 'branch-misses -'
like 'and owns up to what it leaves out' "$("$MOCK" list cycles)" '[0-9] cannot be counted here'
like 'under seccomp, doctor names it' "$(./deny_perf "$MOCK" doctor)" 'perf +no: a seccomp filter.*--cap-add PERFMON.*clock +IN USE'

for level in 3 4; do
	mock_file /proc/sys/kernel/perf_event_paranoid $level
	like "paranoid $level: the clock, the setting and the cure" "$(doctor MOCK_PERF_ERRNO=$EACCES)" \
		"perf_event_paranoid is $level.*sysctl kernel.perf_event_paranoid=2.*clock +IN USE.*status 0"
done
mock_file /proc/sys/kernel/perf_event_paranoid 2
like 'paranoid 2: an event that is denied names the setting' \
	"$(MOCK_PERF_ERRNO=$EACCES "$MOCK" stat -e cycles:k true 2>&1)" "'cycles:k'.*paranoid is 2.*user mode"

mock_file /proc/sys/kernel/modules_disabled 0
mock_file /sys/module/percall/initstate none
mock_file /sys/module/module/parameters/sig_enforce N
mock_file /sys/kernel/security/lockdown '[none] integrity confidentiality'
like 'a missing module comes with its command' "$(doctor)" 'try: make kmod && sudo insmod percall.ko'
mock_file /sys/kernel/security/lockdown 'none [integrity] confidentiality'
doctor | sed '/^  perf /,$d' >locked
check 'lockdown is named' grep -q 'lockdown (Secure Boot)' locked
is 'and sudo is not offered for it' "$(grep -c sudo locked)" 0
like 'a module of another ABI is named' "$(doctor MOCK_MODULE_ERRNO=$EPROTO)" 'another ABI version.*rmmod percall'
if [ "$(uname -m)" = x86_64 ]; then
	like 'no invariant TSC: another clock, which passes' "$(doctor MOCK_UNSTEADY=1)" 'not steady.*clock +IN USE.*status 0'
fi

for pmu in snb skx; do
	like "libpfm4's names for $pmu are listed" "$(LIBPFM_FORCE_PMU=$pmu "$MOCK" list --all uops_issued)" UOPS_ISSUED:ANY
done
like 'and suggested' "$(LIBPFM_FORCE_PMU=skx "$MOCK" stat -e uops_isued.any true 2>&1)" 'nearest: UOPS_ISSUED:ANY'

if ! has_source perf; then
	skip 'mocks of a PMU' 'they are built on perf_event_open, which is denied here'
	exit
fi
for level in 2 3 4; do
	mock_file /proc/sys/kernel/perf_event_paranoid $level
	like "paranoid $level, yet the open works: perf is used" "$(doctor)" 'perf +IN USE'
done
like 'no locked memory: the clock, and the limit named' "$(doctor MOCK_MMAP_ERRNO=$EPERM)" 'ulimit -l.*clock +IN USE'

like 'no PMU: an event that was asked for is an error' "$("$MOCK" stat -e cycles true 2>&1; echo $?)" 'no counter for the event.2$'
like 'counters that stay at zero fail the self-test' "$(doctor MOCK_COUNTERS=4 MOCK_DEAD=1)" \
	'default events: ticks.[^a-z].*FAILED +instructions.*stay at zero.*status 1'
like 'so do counters that count the wrong thing' "$(doctor MOCK_COUNTERS=4)" \
	'FAILED +instructions[^F]*expected 1998000 to 2002000.*status 1'
is 'stat shows no number for the former' \
	"$(MOCK_COUNTERS=4 MOCK_DEAD=1 "$MOCK" stat -x, -o - true 2>notes | column branch-misses 1)" '<not supported>'
like 'and says why' "$(cat notes)" 'stay at zero'
is 'an event that never got a turn is not counted' \
	"$(MOCK_COUNTERS=4 MOCK_IDLE=1 "$MOCK" stat -x, -o - -e cache true | column cache-misses 1)" '<not counted>'

# Every mock counter counts ns, so ratios are about 1.
near 'a group brings its derived figure' "$(MOCK_COUNTERS=4 "$MOCK" stat -x, -o - -e IPC ls -R "$ROOT/lib" | column instructions 6)" 1 20
is 'top-down brings four' "$(LIBPFM_FORCE_PMU=skx MOCK_COUNTERS=4 "$MOCK" stat -j -o - -e topdown true |
	jq -s 'map(select(."metric-value")) | length')" 4
