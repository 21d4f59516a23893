#!/bin/bash
# SPDX-License-Identifier: MIT
# top as plain text, and its command line.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/report/known.sh
. "$ROOT/tests/report/known.sh"

describe_server known
must gcc -O1 -finstrument-functions -o server "$HERE/programs/server.c"
top() { timeout 100 "$PERCALL" top "$@"; }
rows() { top "$@" | sed '1,/ function$/d' | xargs; }

like "output that is no terminal gets plain text" "$(top known)" 'mode exact, source perf.*note: .* 1500 .* parse'
is "columns, order and length can be chosen" "$(rows -c ' Calls, SELF' --limit 2 known)" \
	"400000 2.00ms next_token 1500 4.00ms parse"
is "so can a filter, an order and ticks" "$(rows -c self -s name --filter 'PARSE|work' --ticks known)" \
	"4.00M parse 500k work"

is "they are written as for report" "$(rows -c 'calls self' -rs calls --limit 0 known | cut -d ' ' -f 1-3)" "1 500us work"

describe long <<'END'
path 1 1e9 a
path 1 2e9 a 'b\033[2J'
path 1 3e9 a 'b\033[2J' c
END
is "times past 2^32 stay whole, and names harmless" "$(rows -c total long)" "6.00s a 5.00s b?[2J 3.00s c"

top -b -n3 -d200ms -- ./server >three
is "-n counts the tables" "$?:$(grep -c '^percall top' three)" 0:3
between "-d is the interval" "$(sed -nE 's/^last ([0-9.]+)s.*/\1/p' three | sort -g | head -n 1)" 0.19 10

: >all
top -d 0.1 -c calls -- ./server >all 2>served &
three_tables() { [ "$(grep -c ' lookup$' all)" -ge 3 ]; }
must wait_for 60 three_tables
touch stop
wait $!
is "the intervals add up to every call" "served $(awk '$2 == "lookup" { sum += $1 } END { print sum }' all)" \
	"$(grep served served)"
rm stop

top -d 0.1 -- ./server | head -n 3 >/dev/null
like "top ends when its reader does" "${PIPESTATUS[0]}" '^(0|141)$'
like "a full disk is an error" "$(top known 2>&1 >/dev/full)" 'cannot write.*No space'

sleep 100 &
must wait_for 30 grep -q ^sleep "/proc/$!/cmdline"
like "with no target, the processes are listed" "$(top)" "$! +[0-9.]+ +1 - +sleep 100"

refuses() {
	local name=$1 expected=$2 said
	shift 2
	said=$(top "$@" 2>&1)
	like "$name" "$? $said" "^2 .*$expected"
}
refuses "a missing file" 'nothing.*No such file' nothing
refuses "a program given as a file" 'percall top -- ./server' ./server
refuses "a pid given as a file" 'percall top -p 12345' 12345
refuses "two targets" 'only one of' -p 1 known
refuses "no program" 'no program follows' --
refuses "a missing program" 'no-such-program' -- ./no-such-program
refuses "a bad delay" "-d takes a number.*'soon'" -d soon known
refuses "a bad count" 'whole number' -n 1.5 known
refuses "an unknown column" "no column 'speed'.*p99" -c speed known
refuses "an unwritable output, before the program starts" 'no/where' -o no/where -- touch started
check "which therefore never ran" test ! -e started
