#!/bin/bash
# SPDX-License-Identifier: MIT
# percall stat on this machine, against known counts and against perf's spelling.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/counter/common.sh
. "$HERE/common.sh"
stage
must gcc "${COMPILE[@]}" "$HERE/programs/known.c" -o known

csv() { "$STAGED" stat -x, -o - "$@"; }
refuses() { like "refused: ${*:2}" "$("$STAGED" stat "${@:2}" 2>&1; echo "status $?")" "$1.*status 2$"; }

# Three tasks touch 5000 pages each; starting up takes a hundred or so more.
between 'faults of a process, its thread and its child' "$(csv -e faults ./known 1 5000 | column page-faults 1)" 15000 15300
between 'the same for an ordinary user' \
	"$(as_user "$STAGED" stat -x, -efaults ./known 1 5000 2>&1 | column page-faults 1)" 15000 15300
./deny_perf "$STAGED" stat -x, -o denied ./known 1 5000 2>notes
between 'the same where perf is denied' "$(column page-faults 1 <denied)" 15000 15300
is 'which leaves cycles without a number' "$(column cycles 1 <denied)" '<not supported>'
like 'and says why, once' "$(wc -l <notes) $(cat notes)" '^1 .*seccomp'
between "an ordinary user's switches are not 0" \
	"$(as_user "$STAGED" stat -x, -e cs sh -c 'seq 10 | xargs -I@ sleep 0.01' 2>&1 | column context-switches 1)" 10 10000

if has_source perf as_user; then
	install -m 111 known hidden
	like 'a program that sheds its counters is not shown as 0' \
		"$(as_user "$STAGED" stat -e faults ./hidden 1 1 2>&1)" 'setuid or unreadable.*<not counted> +page-faults'
	install -m 111 "$(command -v sleep)" sleeper
	like 'nor is it while it still runs' \
		"$(as_user "$STAGED" stat --timeout 500 -e faults ./sleeper 100 2>&1)" 'setuid or unreadable.*<not counted> +page-faults'
else
	skip 'a program that sheds its counters' 'an ordinary user cannot have perf here'
fi

"$STAGED" stat -j -o json -e task-clock,ticks,os,runqueue-wait ./known 50000000 1
is 'JSON has an object for each event' "$(jq -r .event json | sed 's/:u$//' | xargs)" \
	'task-clock ticks voluntary-switches involuntary-switches page-faults runqueue-wait'
near 'ticks are CPU time at the rate that doctor gives' \
	"$(jq -s '(.[1]."counter-value" | tonumber) / (.[0]."counter-value" | tonumber) / 1000' json)" \
	"$("$STAGED" doctor | awk '$1 == "timer" { print $2 }')" 5

is 'stdin and stdout are left alone' "$(echo hello | "$STAGED" stat cat 2>/dev/null)" hello
is 'so are ignored and blocked signals, limits and descriptors' \
	"$("$STAGED" stat -o out sh -c 'grep Sig[BI] /proc/self/status; ulimit -n; ls /proc/self/fd')" \
	"$(sh -c 'grep Sig[BI] /proc/self/status; ulimit -n; ls /proc/self/fd')"
is 'the exit status is passed on' "$("$STAGED" stat sh -c 'exit 7' 2>/dev/null; echo $?)" 7
is 'and a signal too' "$("$STAGED" stat sh -c 'kill -TERM $$' 2>/dev/null; echo $?)" 143
echo earlier >kept
like 'a missing program' "$("$STAGED" stat -o kept ./missing 2>&1; echo $?)" "cannot run './missing'.*127$"
is 'leaves an earlier output alone' "$(cat kept)" earlier
"$STAGED" stat -x, -e faults -o kept --append true
is '--append adds to it' "$(wc -l <kept)" 2
refuses 'no-such-folder' -o no-such-folder/out touch ran
check 'before the program runs' test ! -e ran

csv -r4 -e faults sh -c 'echo >>runs; ./known 1 1000' >repeated
is '-r runs the program again' "$(wc -l <runs)" 4
between 'and gives the mean' "$(column page-faults 1 <repeated)" 3000 3500
like 'with its spread' "$(column page-faults 4 <repeated)" '^[0-4]\.[0-9][0-9]%$'
like 'also in text' "$("$STAGED" stat -r 2 true 2>&1)" 'mean of 2 runs.*elapsed +\+- *[0-9.]+%'

# The work waits for the first interval.
"$STAGED" stat -x, -o intervals -I 20 -e faults sh -c 'until [ -s intervals ]; do :; done; ./known 1 5000'
between 'intervals add up to the total' "$(awk -F, '{ sum += $2 } END { print sum }' intervals)" 15000 15600
between 'and are many' "$(wc -l <intervals)" 2 10000
is '--interval-count ends the program' "$(csv -I10 --interval-count 3 -e faults sleep 100 | wc -l)" 3
is '--timeout does too' "$(csv --timeout 20 -e faults sleep 100 | wc -l)" 1

# percall takes the CPU back as the exec ends, and then the rival has it until the time is up.
if has_source perf && chrt -f 1 true 2>/dev/null; then
	cpu=$(first_cpu)
	taskset -c "$cpu" timeout 60 sh -c 'while :; do :; done' &
	for _ in {1..10}; do
		taskset -c "$cpu" chrt -R -f 1 "$STAGED" stat -x, --timeout 1 -e faults sleep 100
	done 2>unstarted
	kill $!
	is 'a program that has had no turn yet is not taken for setuid' \
		"$(grep -c setuid unstarted) $(grep -c page-faults unstarted)" '0 10'
else
	skip 'a program that has had no turn yet' 'needs perf and a real-time priority'
fi

# The process waits until the counters are on it, and the program that times the count, for it.
mkfifo go finished
for wrapper in env ./deny_perf; do
	bash -c 'read -r <go; printf -v big "%*s" 20000000 ""; echo >finished; read -r <go' &
	between "-p counts a running process ($wrapper)" \
		"$($wrapper "$STAGED" stat -x, -o - -e task-clock -p $! sh -c 'echo >go; cat finished >/dev/null' | column task-clock 1)" 5 20000
	echo >go
	wait
done
# Threads that come and go between two polls of /proc are in the time, and make the rest estimates.
must gcc "${COMPILE[@]}" "$HERE/programs/relay.c" -o relay
./relay go finished &
./deny_perf "$STAGED" stat -x, -o brief -e task-clock,faults -p $! sh -c 'echo >go; cat finished >/dev/null'
kill $!
between '-p without perf has the time of brief threads' "$(column task-clock 1 <brief)" 200 20000
between 'and owns up to missing their faults' "$(column page-faults 5 <brief)" 0 90

sleep 100 &
sleeper=$!
"$STAGED" stat -x, -o live -I 10 -e faults -p $sleeper &
check 'intervals reach their file as they come' wait_for 60 test -s live
kill $sleeper
check 'and -p ends with its process' wait $!
"$STAGED" stat -o ended sh -c 'touch started; exec sleep 100' &
wait_for 60 test -e started && kill -TERM $!
wait $!
like 'SIGTERM ends the program, and the counts are printed' "$? $(cat ended)" '^143 .*task-clock'

if "$STAGED" stat -a -o /dev/null true 2>/dev/null; then
	is '-A has a row for each CPU' "$(csv -aA -e cpu-clock true | grep -c '^CPU[0-9]')" "$(getconf _NPROCESSORS_ONLN)"
	between '-a sees other processes' "$(csv -a -e faults ./known 1 5000 | column page-faults 1)" 15000 1e12
	between '-C counts the whole time of a CPU' "$(csv -C 0 -e cpu-clock sleep 0.2 | column cpu-clock 1)" 199 60000
	between ':u has the faults of user mode' "$(csv -e faults:u ./known 1 5000 | column page-faults 1)" 15000 15300
	between 'and :k has few of them' "$(csv -e '{faults,minor-faults}:k' ./known 1 5000 | column page-faults:k 1)" 0 100
	between '-i leaves out the thread and the child' "$(csv -i -e faults ./known 1 5000 | column page-faults 1)" 5000 5300
	refuses 'for tasks, not for CPUs' -a -e runqueue-wait true
else
	skip 'whole CPUs and kernel mode' 'they need root'
fi

refuses 'nothing to count'
refuses "nearest: cycles" -e cylces true
refuses 'separate events with commas' -e 'cs faults' true
refuses 'no task 4194305' -p 4194305
refuses 'whole number' -r 2.5 true
refuses 'from 1 to' -I 0 true
refuses 'list such as' -C 3-1 true
refuses 'that are online' -C 1023 true
refuses 'needs -a or -C' -A true
refuses 'does not go with -I' -r 2 -I 100 true
refuses 'one of CSV' -x, -j true
