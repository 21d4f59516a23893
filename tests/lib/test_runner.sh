#!/bin/bash
# SPDX-License-Identifier: MIT
# tests/run passes nothing that failed, and keeps each test apart from its caller and from the rest.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/tap.sh"

# verdict SCRIPT: the runner's last line and status.
verdict() {
	echo "$1" >test_it.sh
	"$ROOT/tests/run" "$PWD/test_it.sh" >out
	set -- $?
	echo "$(tail -n 1 out): $1"
}

is "a pass" "$(verdict 'echo ok - a')" '1 passed, 0 failed, 0 skipped: 0'
is "a failure" "$(verdict 'echo ok - a; echo not ok - b')" '1 passed, 1 failed, 0 skipped: 1'
is "which is repeated at the end" "$(tail -n 3 out | head -n 2 | xargs)" \
	"Failed: $PWD/test_it.sh not ok - b"
is "a test that dies" "$(verdict 'echo ok - a; exit 3')" '1 passed, 1 failed, 0 skipped: 1'
is "one that says nothing" "$(verdict true)" '0 passed, 1 failed, 0 skipped: 1'
is "one that hangs" "$(TEST_TIMEOUT=0.1 verdict 'sleep 600')" '0 passed, 1 failed, 0 skipped: 1'
is "a skip is no pass" "$(verdict 'echo "ok - a # SKIP why"')" '0 passed, 0 failed, 1 skipped: 1'

is "signals that the caller ignores are not" \
	"$(trap '' PIPE HUP && verdict 'grep -q "^SigIgn:.*0000$" /proc/self/status && echo ok - a')" \
	'1 passed, 0 failed, 0 skipped: 0'

verdict "sleep 600 & echo \$! >'$PWD/left'" >/dev/null
check "what a test leaves running is ended" wait_for 60 eval "! grep -qs '^State:.[^ZX]' /proc/$(<left)/status"
