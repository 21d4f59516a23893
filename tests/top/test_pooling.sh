#!/bin/bash
# SPDX-License-Identifier: MIT
# Where many threads run the same code, top reads them as one unless they are on the screen.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/top/screen.sh
. "$HERE/screen.sh"

must gcc -O1 -pthread -DFUNCTIONS=2000 -o many "$HERE/programs/many.c" "${WITH_PERCALL[@]}"
NL=$'\n'

# Each of 8 threads calls each of 2,000 functions 5 times, and then sleeps.
"$PERCALL" top -d 0.1 --mode exact --filter function_1234 --since-start -c calls,p50,max -o whole -- ./many 8 2000 1000 5 >tables &
settled() { [ "$(grep -sc '^ *40 .* function_1234$' tables)" -ge 5 ] 2>/dev/null; }
must wait_for 60 settled
kill $!
wait $!
is "the figures are those of all threads" "$(grep '^ *40 .* function_1234$' tables | tail -n 1 | xargs)" \
	"$("$PERCALL" top --filter function_1234 -c calls,p50,max whole | tail -n 1 | xargs)"
is "which are still counted" "$(grep -o 'threads [0-9]*' tables | tail -n 1)" "threads 8"
is "and saved apart" "$(query whole '.threads | length')" 8

open_terminal 140 40 "$PERCALL" top -d 0.2 --mode exact --since-start -c calls,p50 --filter function_1234 -- ./many 8 2000 20000
await "$NL +[0-9]{3,} [^$NL]* function_1234"
press F7
refreshes 3
press p Escape 4
shows "a paused screen has the threads as one" 'all threads'
press p
shows "once it runs, they come apart" "( [0-9]+ many$NL.*){8}"
press 1 / _ 1 2 3 4 Enter Enter
shows "a function's page has percentiles for each" "Threads(${NL}[^$NL]* [1-9][0-9]* +[^ ]+s +[^ ]+s +[^ ]+s +[^ ]+s [^$NL]* [0-9]+ many){3}"
press Escape
refreshes 3
press F9 C-u l a t e Enter
await 'Saved late'
is "F9 saves them apart" "$(query late '.threads | length')" 8
press q
await 'status 0'
