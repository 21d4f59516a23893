#!/bin/bash
# SPDX-License-Identifier: MIT
# Crashes, kills and the terminal: the status is the program's, and the profile is saved.
# shellcheck source=tests/session/common.sh
. "$(dirname "$0")/common.sh"

for way in "${WAYS[@]}"; do
	build "$way" ends
	for case in "segv 139 11" "abort 134 6" "term 143 15" "kill 137 9" "overflow 139 11"; do
		read -r how status signal <<<"$case"
		is "$way, $how: status" "$(outcome "$PERCALL" run -q -o p -- ./ends "$how" 2>/dev/null)" \
			"status $status"
		is "$way, $how: profile" "$(calls p work) $(query p '"\(.cut_short) \(.signal)"')" \
			"1000 true $signal"
	done
	same_as_plain "$way, _exit: status" ./ends _exit
	is "$way, _exit: profile" "$(calls p work) $(query p .exit_status)" "1000 7"

	rm -f p go out
	"$PERCALL" run -q -o p -- ./ends wait >out 2>&1 &
	must wait_for 60 has_calls p work
	{ kill -KILL $! && wait $!; } 2>/dev/null
	touch go
	must wait_for 60 has_ended "$(head -n 1 out)"
	is "$way: the program outlives its recorder" "$(tail -n +2 out)" "went on"
	is "$way: what was saved along the way remains" "$(calls p work) $(query p .end)" "1000 running"
done

strace -o trace -e trace=none "$PERCALL" run -q -o p -- ./ends term 2>/dev/null &
wait $! 2>/dev/null
like "percall dies of the program's signal, as the shell expects" "$(tail -n 1 trace)" "killed by SIGTERM"

build hooks signals
"$PERCALL" run -q -o p -- ./signals >log &
lines=1
for signal in INT HUP USR1 QUIT TERM; do
	must wait_for 60 has_lines log $((lines++))
	kill -$signal $!
done
wait $!
is "signals to percall reach the program" "$? $(tail -n +2 log | xargs)" "5 INT HUP USR1 QUIT TERM"
is "and the profile is saved" "$(calls p main)" 1

rm log
setsid "$PERCALL" run -q -o p -- ./signals group >log &
must wait_for 60 has_lines log 2
kill -TERM $!
wait $!
is "a signal to its own group reaches the program once" "$(tail -n +2 log | xargs)" "USR1 TERM"

# Real-time signals are queued, so a second copy cannot merge with the first.
rm log
setsid "$PERCALL" run -q -o p -- ./signals >log &
must wait_for 60 has_lines log 1
kill -s RTMIN+3 -- -$!
kill -s RTMIN+4 $!
must wait_for 60 grep -q RTMIN+4 log
kill -TERM $!
wait $!
is "so does one to the group from outside" "$(tail -n +2 log | xargs)" "RTMIN+3 RTMIN+4 TERM"

rm log
setsid "$PERCALL" run -q -o p -- ./signals >log &
must wait_for 60 has_lines log 1
is "a search for percall finds one process" \
	"$(pgrep -g $! percall) $(pgrep -g $! -f percall) $(pgrep -P $!)" "$! $! $(cat log)"
kill -TERM $!
wait $!

terminal() { tmux -S "$SCRATCH/tmux" "$@"; }
shows() { terminal capture-pane -p | grep -q "$1"; }
runs() { ! is_stopped "$1"; }
trap 'terminal kill-server 2>/dev/null; clean_up' EXIT

rm log p
must terminal -f /dev/null new-session -d -x 200 'bash --norc'
terminal send-keys "'$PERCALL' run -q -o p -- ./signals >log" Enter
must wait_for 60 has_lines log 1
program=$(head -n 1 log)
terminal send-keys C-c
must wait_for 60 has_lines log 2
terminal send-keys C-z
check "Ctrl-Z gives the shell back" wait_for 60 shows Stopped
check "and stops the program" is_stopped "$program"
# shellcheck disable=SC2016
terminal send-keys 'fg; echo "ended with $?"' Enter
check "fg continues it" wait_for 60 runs "$program"
kill -TERM "$program"
check "the shell gets its status" wait_for 60 shows 'ended with 5'
is "Ctrl-C reached it once" "$(tail -n +2 log | xargs)" "INT TERM"

rm -f p go out
terminal send-keys "'$PERCALL' run -q -o p -- ./ends wait >out" Enter
must wait_for 60 has_lines out 1
terminal send-keys C-c
interrupted() { [ -e p ] && [ "$(query p .signal)" = 2 ]; }
check "Ctrl-C leaves a profile" wait_for 60 interrupted
