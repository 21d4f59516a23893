#!/bin/bash
# SPDX-License-Identifier: MIT
# The text and JSON reports of profiles whose figures are known.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/report/known.sh
. "$HERE/known.sh"
export LC_ALL=C.UTF-8

# rows ARG...: the table alone, with single spaces, and | between rows.
rows() { "$PERCALL" report "$@" | sed -n '/^$/,/^$/p' | sed '1,2d; /^$/d; s/^ *//' | tr -s ' ' | paste -sd '|'; }
json() { "$PERCALL" report --format json "${@:2}" | jq -c "$1"; }

describe_server p
is "functions add up over threads and processes" "$(figure p parse '[.calls, .self.ticks, .total.ticks] | @tsv')" $'1500\t4000000\t6900000'
is "recursion counts once in a total" "$(figure p eval '[.calls, .self.ticks, .total.ticks] | @tsv')" $'15\t1400000\t2000000'
is "folded recursion counts in calls and edges" "$(figure p apply .calls) $(callers p apply)" "27 eval:27"
is "self adds up to the whole" "$(query p '[([.functions[].self.ticks] | add), .total.ticks] | @tsv')" $'10000000\t10000000'
is "limits are exact" "$(figure p parse '.per_call.ticks | [.min, .max] | @tsv')" $'2000\t100000'
near "the median is good to 3%" "$(figure p parse .per_call.ticks.p50)" 5000 3
near "and p99" "$(figure p parse .per_call.ticks.p99)" 20000 3
is "an error reaches the callers' totals" "$(figure p main '[.self_error.ticks, .total_error.ticks] | @tsv')" $'0\t300000'
is "noise is flagged" "$(json '[.functions[] | select(.noisy) | .name]' p)" '["memcpy"]'
is "IPC is derived" "$(figure p parse .derived.ipc)" 3
is "a cause that cannot be seen is null" "$(figure p parse '.tail | [.preempted, .fault] | tojson')" '[0.8,null]'
is "skipped functions have their reasons" "$(json '[.skipped[] | [.name, .reason]]' p)" '[["tiny","shorter than a jump"]]'
is "processes" "$(json '[.processes[] | [.pid, .total.ticks]]' p)" '[[100,9500000],[200,500000]]'

text=$("$PERCALL" report p)
like "the heading says what ran and how it ended" "$text" '^\./app --port 80: exited with status 0 after 10\.0s'
like "the cost of profiling is stated" "$text" 'Profiling cost about 1\.00ms \(\+10\.0%\)'
like "only the short, hot function is to be inlined" "$text" 'to inline: next_token\.'
like "a disturbed tail is explained" "$text" 'Tail of parse: .* 80% were preempted'
like "noise is marked" "$text" '\?900us.*memcpy'
is "a disturbed call can be left out" "$(json '.functions[0].per_call.ticks.histogram[-1][1]' --undisturbed --histograms p)" 2

is "sort and columns" "$(rows -s calls -c calls -n 2 p)" "400000 next_token|1500 parse|... and 5 more; -n 0 shows all."
is "as people type them" "$(rows -s ' Calls' -c 'CALLS, Name' -n 1 p)" "$(rows -s calls -c calls -n 1 p)"
is "a value may be joined to its letter" "$(rows -scalls -ccalls -n1 p)" "$(rows -s calls -c calls -n 1 p)"
like "reverse" "$(rows -r -c self p)" '^500us work'
like "ticks in place of time" "$(rows --ticks -c self p)" '^4\.00M parse'
like "another event" "$(rows -e cycles -c cycles,cycles.total,ipc p)" '^4000 ~?5610 3\.00 parse'
is "one thread, by name" "$(rows --thread worker -c self p)" "1.00ms parse|500us work"
is "one process, by program" "$(rows --process helper -c calls p)" "1 main"
is "one module keeps its share of the whole" "$(rows --module 'LIBC*' -c self% p)" "?9.0% memcpy"
is "the tree" "$(rows -t --thread 101 -c total p)" "1.50ms work|1.00ms parse"
is "a focus keeps the way to it" "$(rows -t --focus apply -c total,calls p)" "1.00ms 1 main|1.00ms 10 eval|1.00ms 20 apply|400us 5 eval|- 7 apply (recursion)"
is "callers" "$(rows --callers parse -c calls p)" "1500 parse|1000 from main|500 from work"
is "callees" "$(rows --callees parse -c calls p)" "1500 parse|400000 to next_token|1000 to memcpy"
like "bottom-up" "$(rows -v bottom-up -c self p)" '^4\.00ms parse\|3\.00ms from main\|1\.00ms from work\|'
is "the process view" "$(rows -v processes -c calls p)" "402544 100 ./app|1 200 /opt/helper -x"
like "one function's page" "$("$PERCALL" report --focus parse p)" 'p99 20\..us.*####.*from main.*in 101 worker.*preempted: main > parse'

for view in flat tree bottom-up graph detail threads processes modules; do
	for width in 40 80; do
		between "$view fits $width columns" "$("$PERCALL" report -v $view -w $width p | wc -L)" 20 $width
	done
done

refuses "an unknown column" "no column 'speed'; it has self%" report -s speed p
refuses "an unknown function" "no function .* 'pars'; it has parse" report --focus pars p
refuses "an unknown thread" "no thread .* '7'" report --thread 7 p
refuses "an event that was not counted" "did not count 'branches'" report -e branches p
refuses "half a row" "whole number" report -n 1.5 p
refuses "an unknown format" "unknown format 'xml'" report -f xml p
refuses "a view of an export" "for text and csv" report -f pprof -v tree p
refuses "a timeline that was not recorded" "--trace" report -f trace p

describe sampled <<'END'
mode sample
signal 11
event cycles 0
path 30 30000 main
path 70 70000 main spin
END
is "what sampling cannot know is null" "$(figure sampled spin '[.calls, .per_call, .off_cpu_ns, .self.cycles, .estimated] | tojson')" '[null,null,null,null,true]'
is "a crash is told" "$(json '[.cut_short, .signal, .exit_status]' sampled)" '[true,11,null]'
like "in the text too" "$("$PERCALL" report sampled)" 'cut short by SIGSEGV.*~70\.0%.*cycles was not counted'
refuses "samples know no disturbance" "does not know" report --undisturbed sampled

describe partial <<<$'path 10 5000 main\ncall 100 10\nflags 2'
is "a function counted for a part of the run" "$(rows -c calls,self,total,mean,self/call partial)" ">10 >5.00us >5.00us ~100ns - main"

describe_long long
is "figures past 32 bits" "$(rows -s total -c total,off-cpu long)" "6.00s 6.00s outer|5.00s 5.00s middle|3.00s 3.00s inner"

describe_awkward awkward
for view in flat tree detail threads; do
	is "no control character leaves the $view view" "$("$PERCALL" report -v $view awkward | tr -d '\n' | grep -ac '[[:cntrl:]]')" 0
done
is "only ASCII in an ASCII locale" "$(LC_ALL=C "$PERCALL" report awkward | LC_ALL=C grep -c '[^ -~]')" 0
is "a name with a comma can be chosen" "$(rows --callers 'Map<int,long>::get' -c calls awkward)" "1 Map<int,long>::get|1 from main"
is "in a list too, which may have a name on each line" \
	"$(rows -v flat -c calls --focus $'Map<int,long>::get, a;b 12\r\n\r\noperator""_kg' awkward | tr '|' '\n' | wc -l)" 4
like "or by its own name alone" "$(LC_ALL=C "$PERCALL" report --callers größe awkward)" 'anonymous.*from main'

describe empty </dev/null
for format in text json csv folded callgrind pprof speedscope html; do
	check "an empty profile as $format" "$PERCALL" report -f $format -o out empty
done

must "$BUILD/tests/report/programs/shape" deep deep 1000
is "functions that all cost alike do not all get a bottom-up tree" \
	"$("$PERCALL" report -v bottom-up -f csv -c name deep | grep -c '^0,')" 200
must "$BUILD/tests/report/programs/shape" names names 100
between "hints at long names are short" "$("$PERCALL" report --focus tag_1 names 2>&1 | wc -c)" 100 500

must "$BUILD/tests/report/programs/grow" chain 200000 50 0
for arguments in "-v tree --min 0" "-v graph" "-f json" "-f speedscope" "-f callgrind"; do
	# shellcheck disable=SC2086 # several words
	check "200,000 calls deep: $arguments" "$PERCALL" report $arguments -o /dev/null chain
done
refuses "too many frames to spell out" "limited to" report -f folded chain
