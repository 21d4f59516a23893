#!/bin/bash
# SPDX-License-Identifier: MIT
# After percall has left, a process makes the system calls that it makes without it, and no others.
# shellcheck source=tests/record/common.sh
. "$(dirname "$0")/common.sh"

if [ "$(uname -m)" != x86_64 ] || { [ "$(id -u)" != 0 ] && grep -qsv 0 /proc/sys/kernel/yama/ptrace_scope; }; then
	skip "detached processes" "percall cannot attach here"
	exit
fi
must gcc -O2 "$ROOT/tests/lib/deny_perf.c" -o deny_perf
mkfifo commands
exec 3<>commands

start() {
	rm -f out
	./program <commands >out &
	target=$!
	must wait_for 20 grep -qs working out
}

rest() {
	printf r >&3
	must wait_for 20 grep -q resting out
}

has_figures() { [ -e p ] && [ -n "$(figure p leaf .name)" ]; }

# visit COMMAND...: attaches while the threads work, and leaves while they sleep.
visit() {
	rm -f p
	"$@" -q -p $target -o p &
	must wait_for 60 has_figures
	rest
	kill -TERM $!
	wait $!
}

# finish: lets the program end, and saves how often it made each system call or took each signal.
finish() {
	strace -f -p $target -o trace 2>attached &
	must wait_for 20 grep -qs attached attached
	printf e >&3
	wait $! $target
	rm attached
	sed -nE 's/^[0-9]+ +(--- )?([A-Za-z0-9_]+)[( ].*/\2/p' trace | grep -vE '^(futex|read|restart_syscall)$' |
		sort | uniq -c | xargs >calls
}

plain() {
	start
	rest
	finish
	expected=$(cat calls)
	like "$1: strace sees the threads end" "$expected" '3 exit '
}

# quiet_after NAME COMMAND...
quiet_after() {
	start
	visit "${@:2}"
	is "$1: no perf event is left" "$(grep -c perf_event "/proc/$target/maps")" 0
	finish
	is "$1: the same system calls as without percall" "$(cat calls)" "$expected"
}

build patched detached.c
plain patched
quiet_after probes "$PERCALL" attach --overhead 0
quiet_after "probes and timers" "$PERCALL" attach --overhead 0 --source clock
quiet_after "samples on timers" ./deny_perf "$PERCALL" attach --mode sample

start
visit "$PERCALL" attach --overhead 0
printf f >&3
must wait_for 20 grep -q '^[0-9]' out
for time in first second; do
	"$PERCALL" attach -q -p "$(tail -n 1 out)" --for 0.3 --overhead 0 -o p
	between "a child that is forked afterwards can be attached to, the $time time" "$(figure p leaf .calls)" 1 1e5
done
printf e >&3
wait $target

must gcc -O2 -D_GNU_SOURCE -DMACROS -o program "$HERE/programs/detached.c" -pthread "${WITH_PERCALL[@]}"
plain macros
quiet_after macros "$PERCALL" attach --source clock

start
visit "$PERCALL" attach
printf f >&3
must wait_for 20 grep -q '^[0-9]' out
child=$(tail -n 1 out)
# Only one tracer can hold a process.
strace -p "$child" -o /dev/null 2>attached &
must wait_for 20 grep -qs attached attached
"$PERCALL" attach -q -p "$child" --for 0.3 -o p
between "the child of a linked program can be watched without ptrace" "$(figure p leaf .calls)" 1 1e5
printf e >&3
wait
