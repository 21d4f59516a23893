#!/bin/bash
# SPDX-License-Identifier: MIT
# Each export, read back by the program that it is for. Every via_* prints "NAME SELF TOTAL" with tabs.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/lib/npm.sh
. "$ROOT/tests/lib/npm.sh"
# shellcheck source=tests/report/known.sh
. "$HERE/known.sh"
export LC_ALL=C.UTF-8

NODE_PATH=$(must from_npm speedscope@1.25.0 ajv@8.21.0 @paulirish/trace_engine@0.0.72) || exit 1
export NODE_PATH
flamegraph=$(unpacked libdevel-nytprof-perl)/usr/share/perl5/Devel/NYTProf/flamegraph.pl

via_json() { query "$1" '.functions[] | [.name, .self.ticks, .total.ticks] | join("\t")'; }

via_csv() {
	"$PERCALL" report -o out.csv "$1" &&
		sqlite3 -tabs :memory: '.import --csv out.csv t' 'select name, self_ticks, total_ticks from t' 2>&1
}

callgrind_figures() {
	callgrind_annotate --threshold=100 --auto=no --show-percs=no --show="${2:-ticks}" --inclusive="$1" out.callgrind 2>&1 |
		sed -nE '/WARNING/p; /\[root\]/d; s/^ *([0-9,]+) +\?\?\?:(.*) \[[^]]*\]$/\2\t\1/p' |
		awk -F '\t' -v OFS='\t' '{ gsub(",", "", $2); print }' | sort
}

via_callgrind() {
	"$PERCALL" report -o out.callgrind "$1" && join -t $'\t' <(callgrind_figures no) <(callgrind_figures yes)
}

pprof_figures() {
	go tool pprof -top -nodecount=0 -nodefraction=0 -symbolize=none "$@" out.pb.gz 2>&1 |
		sed -nE 's/^ *([0-9]+)[a-z]* +[^ ]+% +[^ ]+% +([0-9]+)[a-z]* +[^ ]+% +(.*)$/\3\t\1\t\2/p'
}

via_pprof() { "$PERCALL" report -o out.pb.gz "$1" && pprof_figures -sample_index=ticks; }

via_speedscope() { "$PERCALL" report --ticks -o out.speedscope.json "$1" && node "$HERE/speedscope.js" out.speedscope.json; }

via_folded() {
	"$PERCALL" report -f folded "$@" | awk -v OFS='\t' '{
		amount = $NF; sub(/ [0-9]+$/, ""); depth = split($0, names, ";"); self[names[depth]] += amount
		split("", seen)
		for (i = 1; i <= depth; i++) if (!seen[names[i]]++) total[names[i]] += amount
	} END { for (name in total) print name, sprintf("%.0f", self[name]), sprintf("%.0f", total[name]) }'
}

describe_server server
describe_long long
describe roots <<'END'
path 1 100 main
path 2 200 main run
thread 101 worker
path 1 400 run
path 1 800 run main
END
must "$BUILD/tests/report/programs/grow" large 60000 300 4
for profile in server long roots large; do
	expected=$(via_json $profile | sort)
	for format in csv folded callgrind pprof speedscope; do
		is "$format of '$profile' has the report's self and total" "$("via_$format" $profile | sort)" "$expected"
	done
done

describe_awkward awkward
plain='Map<|operator|größe'
expected=$(via_json awkward | grep -E "$plain" | sort)
is "JSON keeps awkward names" "$(cut -f 1 <<<"$expected" | paste -sd ' ')" '(anonymous namespace)::größe(char const*) Map<int,long>::get operator""_kg operator,'
is "and the command line" "$(query awkward .command)" $'./app "two words" \\ \033[2J\n# cmd'
for format in csv folded callgrind pprof speedscope; do
	"via_$format" awkward >seen
	is "$format keeps awkward names" "$(grep -E "$plain" seen | sort)" "$expected"
	is "$format keeps namesakes and hostile names apart" "$(cut -f 2 seen | sort -n | paste -sd ' ')" "$(seq -s ' ' 1000 1000 10000)"
done
like "a formula stays text in CSV" "$(via_csv awkward)" "'=HYPERLINK"
like "flamegraph.pl reads every folded stack" "$("$PERCALL" report -f folded awkward | perl "$flamegraph" | grep -a '<title>a' | LC_ALL=C sort)" \
	'a:b_12 \(8,000 samples.*all \(55,000 samples'

sleeps=$'inner\t3000000000\nmiddle\t5000000000\nouter\t6000000000'
is "sleeps in folded stacks" "$(via_folded -e off-cpu long | cut -f 1,3 | sort)" "$sleeps"
must "$PERCALL" report -o out.callgrind long
is "sleeps in callgrind" "$(callgrind_figures yes off_cpu_ns)" "$sleeps"
must "$PERCALL" report -o out.pb.gz long
is "sleeps in pprof" "$(pprof_figures -sample_index=off-cpu -unit=ns | cut -f 1,3 | sort)" "$sleeps"
is "pprof opens on CPU time" "$(pprof_figures -unit=ns | cut -f 1,3 | sort)" "$sleeps"
must "$PERCALL" report -e off-cpu -o out.speedscope.json long
is "sleeps in speedscope" "$(node "$HERE/speedscope.js" out.speedscope.json | cut -f 1,3 | sort)" "$sleeps"
is "sleeps in CSV" "$("$PERCALL" report -f csv -c name,off-cpu long | sed 1d | tr , '\t' | sort)" "$sleeps"

must "$PERCALL" report -o out.pb.gz server
like "pprof has the calls" "$(pprof_figures -sample_index=calls)" $'next_token\t400000'
must "$PERCALL" report -e cpu -o out.folded large
near "nanoseconds add up without loss" "$(awk '{ sum += $NF } END { printf "%.0f", sum }' out.folded)" "$(query large '.total.ticks / 2.596')" 0.00000001
is "edges as CSV" "$("$PERCALL" report -f csv --callers parse -c name,calls server | paste -sd ' ')" "caller,name,calls main,parse,1000 work,parse,500"

describe timeline <<'END'
path 1 10 main 'operator""_kg'
span 1000 500
span 2000 5000000000
path 1 10 main
span 1000 6000000000
thread 101 worker
path 1 10 work
span 1500 250
END
must "$PERCALL" report -o out.trace.json timeline
is "DevTools nests the timeline" "$(node "$HERE/trace.js" out.trace.json | paste -sd '|')" \
	'app 0 main 6000000|app 1 operator""_kg 0.5|app 1 operator""_kg 5000000|worker 0 work 0.25'

describe overloads <<'END'
path 1 1 'main|()' 'add|(int)'
path 1 2 'main|()' 'add|(long)'
END
is "only overloads need their signatures" "$("$PERCALL" report -f folded overloads | paste -sd ' ')" "main;add(int) 1 main;add(long) 2"
is "one can be chosen as the report shows it" "$("$PERCALL" report -f folded --focus 'add(long)' overloads)" "main;add 2"

describe turns <<'END'
event cycles 0.5
event branches 0
path 1 1,10 main
path 1 2,0 main rare
missed 1
missed 2
path 1 4,40 main rare add
path 1 8,0 main add
missed 1
END
marked='add [cycles partly counted]|main|rare [cycles not counted]'
names() { cut -f 1 | sort | paste -sd '|'; }
is "folded stacks mark what missed their event's turn" "$(via_folded -e cycles turns | names)" "$marked"
is "and no other's" "$(via_folded turns | names)" 'add|main|rare'
is "callgrind marks it" "$(via_callgrind turns | names)" "$marked"
is "pprof marks it" "$(via_pprof turns | names)" "$marked"
must "$PERCALL" report -e cycles -o out.speedscope.json turns
is "speedscope marks it" "$(node "$HERE/speedscope.js" out.speedscope.json | names)" "$marked"
