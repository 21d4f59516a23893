#!/bin/bash
# SPDX-License-Identifier: MIT
# percall merge
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/report/known.sh
. "$HERE/known.sh"

for rank in 0 1 2 3; do
	describe r$rank <<END
rank $rank
note 'from rank $rank'
path 1 1 main only_in_$rank
path 1 999 main
path $((10 * (rank + 1))) $((1000 * (rank + 1))) main solve
call $((100 + 300 * rank)) $((10 * (rank + 1)))
error $((rank + 3))
slow $((100 + rank))
thread 10$((rank + 1)) worker-$((rank * 7))
path 1 500 pump
END
done

must "$PERCALL" merge -o all r0 r1 r2 r3
is "figures add up" "$(figure all solve '[.calls, .self.ticks] | @tsv')" $'100\t10000'
is "histograms too" "$("$PERCALL" report -f json --histograms all | jq -c '.functions[0].per_call.ticks | [.min, .max, .histogram]')" \
	'[100,1000,[[100,10],[400,20],[688,30],[992,40]]]'
is "the spread over ranks" "$(figure all solve '.ranks.self | tojson')" '{"min":1000,"mean":2500,"max":4000,"max_rank":3,"imbalance":0.6}'
is "a rank that never ran a function spent 0 in it" "$(figure all only_in_2 '.ranks | [.count, .self.min, .self.max_rank] | @tsv')" $'1\t0\t2'
is "threads pool by name" "$(query all '[.threads[] | "\(.name):\(.folded)"] | join(" ")')" "app:4 worker-N:4"
like "the report shows the imbalance" "$("$PERCALL" report -w 100 all)" \
	'min 2\.50us, mean 4\.00us, max 5\.50us \(rank 3\), imbalance 37\.5%.*1\.00us +2\.50us +4\.00us +60\.0% +solve'

must "$PERCALL" merge -o shuffled r2 r0 r3 r1
check "any order gives the same bytes" cmp all shuffled
must "$PERCALL" merge -o staged r3 r1
must "$PERCALL" merge -o other r0
must "$PERCALL" merge -o staged r2 staged other
check "and so do stages" cmp all staged

describe faster <<'END'
hz 2e9
path 10 2000 main solve
call 200 10
END
describe sampled <<<$'mode sample\npath 1 1 main'
describe counted <<<$'event cycles\npath 1 1,1 main'
describe crashed <<<$'signal 9\npath 1 1 main'
refuses "unlike tick rates" "2000 MHz, but r0 has 1000 MHz; --tick-mhz" merge -o out r0 faster
refuses "unlike modes" "mode sample, but r0 has mode exact" merge -o out r0 sampled
refuses "unlike events" "ticks,cycles, but r0 has ticks" merge -o out r0 counted
refuses "no output" "usage" merge r0 r1
must "$PERCALL" merge --tick-mhz 1000 -o out r0 faster
is "tick rates can be converted" "$(figure out solve '[.self.ticks, .per_call.ticks.max] | @tsv')" $'2000\t100'
must "$PERCALL" merge -o out r0 crashed r1
is "one rank that was killed marks the whole" "$(query out '[.cut_short, .signal] | @tsv')" $'true\t9'
