#!/bin/bash
# SPDX-License-Identifier: MIT
# The program does not wait for a tool that has been stopped, and no call is lost.
# shellcheck source=tests/session/common.sh
. "$(dirname "$0")/common.sh"

lines() { wc -l <log; }

# It runs ./ends over and over between the files "go" and "stop".
cat >loop <<'END'
echo $$ >pid
until [ -e go ]; do :; done
until [ -e stop ]; do ./ends; echo >>log; done
exit 3
END
# start COMMAND...: sets $tool.
start() {
	rm -f go stop pid p && : >log
	"$PERCALL" run -q -o p -- "$@" &
	tool=$!
	must wait_for 60 has_lines pid 1
}

for way in "${WAYS[@]}"; do
	build "$way" ends
	start sh loop
	kill -STOP $tool
	touch go
	check "$way: a shell loop goes on" wait_for 30 has_lines log 5

	# Most of these come while the tool is in the middle of an answer.
	for stops in $(seq 10); do
		kill -STOP $tool
		wait_for 30 has_lines log $(($(lines) + 2)) || break
	done
	is "$way: whenever the stop comes" "$stops" 10
	touch stop
	must wait_for 60 has_ended "$(cat pid)"
	kill -CONT $tool 2>/dev/null
	wait $tool
	is "$way: status and counts are exact" "$? $(calls p work)" "3 $((1000 * $(lines)))"
	like "$way: a note tells of it" "$(query p '.notes[]')" "percall was stopped"
done

# Job control gives the tool a group that is not orphaned, without which SIGTSTP stops nothing.
set -m
# shellcheck disable=SC2016
start sh -c 'sh loop & echo $$ >main; wait'
must wait_for 60 has_lines main 1
kill -TSTP "$(cat main)"
check "the tool stops with its program" wait_for 60 is_stopped $tool
touch go
check "a child that was not stopped goes on" wait_for 30 has_lines log 5
touch stop
must wait_for 60 has_ended "$(cat pid)"
check "the program stays stopped" is_stopped "$(cat main)"
check "and the tool stops again" wait_for 60 is_stopped $tool
continued() { kill -CONT $tool 2>/dev/null; has_ended $tool; }
check "continuing the tool continues both" wait_for 60 continued
