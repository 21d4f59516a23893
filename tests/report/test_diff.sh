#!/bin/bash
# SPDX-License-Identifier: MIT
# percall diff
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/report/known.sh
. "$HERE/known.sh"

status() { "$PERCALL" diff "$@" >/dev/null 2>&1; echo $?; }
change() { "$PERCALL" diff -f json "${@:3}" | jq -r ".functions[] | select(.name == \"$1\") | $2"; }

describe old <<'END'
module /opt/app-1.0 aaaa
event instructions
path 1 1e6,1000 main
path 100 1e6,1000 main often
path 100 1e6,1000 main slower
call 10000 100
path 100 1e6,1000 main both
path 100 1e6,1000 main faster.isra.0
path 100 1e6,1000 main steady
path 100 1e6,1000 main shaky
error 2e5
path 100 3e6,3000 main dropped
END
describe new <<'END'
hz 2e9
module /opt/app-1.1 bbbb
event instructions
path 100 1e6,1000 main added
path 1 2e6,1000 main
path 200 4e6,2000 main often
path 100 6e6,1000 main slower
call 60000 100
path 200 8e6,2000 main both
path 100 1e6,1000 main faster.constprop.3
path 100 2.04e6,1001 main steady
path 100 2.96e6,1000 main shaky
error 4e5
END

is "called more often" "$(change often '[.verdict, .from_calls, .from_cost] | @tsv' old new)" $'called more often\t1000000\t0'
is "slower per call" "$(change slower '[.verdict, .from_calls, .from_cost] | @tsv' old new)" $'slower per call\t0\t2000000'
is "both" "$(change both .verdict old new)" "called more often, slower per call"
is "a compiler's suffix and a renamed module still match" "$(change faster.constprop.3 '[.verdict, .percent] | @tsv' old new)" $'faster per call\t-50'
is "another tick rate is converted" "$(change main .verdict old new)" same
is "2% is noise" "$(change steady .verdict old new)" "within noise"
is "unless runs are said to be steadier" "$(change steady .verdict --noise 1% old new)" "slower per call"
is "48% of a poor estimate is noise" "$(change shaky .verdict old new)" "within noise"
is "one instruction is not" "$(change steady .verdict -e instructions old new)" "costlier per call"
is "new and gone" "$(change added .verdict old new) $(change dropped .verdict old new)" "new gone"
like "the text" "$("$PERCALL" diff old new)" \
	'10\.0ms -> 13\.5ms \(\+35\.0%.*\+2\.00ms +\+200\.0% +1\.00ms +3\.00ms +0\.0% +\+200\.0% +slower per call +slower.*3 functions stayed.*tick rates differ'

is "with no gate it passes" "$(status old new)" 0
is "the total over the limit" "$(status --fail-above 34% old new)" 1
is "at the limit" "$(status --fail-above ' 35 %' old new)" 0
is "a gain" "$(status --fail-above 0 new old)" 0
is "one function over the limit" "$(status --fail-above 150% --function slower old new)" 1
is "others under it" "$(status --fail-above 150% --function often,steady old new)" 0
is "per call" "$(status --fail-above 1% --by mean --function often old new)" 0
is "by a percentile" "$(status --fail-above 150% --by p99 --function slower old new)" 1
is "another event" "$(status --fail-above 10% -e instructions old new) $(status --fail-above 10% -e instructions --function often old new)" "0 1"
is "a function that is new grew" "$(status --fail-above 1000% --function added old new)" 1
refuses "a function that is gone cannot pass" "nothing to go by" diff --fail-above 5% --function dropped old new
refuses "nor one that was never there" "matches 'typo'" diff --fail-above 5% --function often,typo old new
refuses "a bad limit" "takes a number" diff --fail-above lots old new

describe few <<<'path 100 1e6 work'
describe more <<<$'path 150 8e6 work\nerror 2.1e6'
is "the larger cause is named, even if it is noise by itself" "$(change work .verdict few more)" "called more often, slower per call"

describe templates <<<$'path 1 1 \'Map<int,long>::get\'\npath 1 1 put\npath 1 1 other'
is "a list may hold templates" "$("$PERCALL" diff -f json --function 'Map<int,long>::get,put' templates templates | jq '.functions | length')" 2

describe sampled <<<$'mode sample\npath 1 1e7 main'
describe crashed <<<$'signal 11\npath 1 1e3 main'
describe empty </dev/null
refuses "unlike modes" "modes differ" diff old sampled
is "unless forced" "$(status --force old sampled)" 0
refuses "an event that one lacks" "crashed: .*did not count 'instructions'" diff -e instructions old crashed
refuses "a run that crashed early cannot pass" "ended differently" diff --fail-above 5% old crashed
refuses "nor one with nothing in it" "nothing was recorded" diff --fail-above 5% old empty

# runs NAME TICKS...: merges one run for each.
runs() {
	local name=$1 files=() ticks
	shift
	for ticks; do
		files+=("$name.${#files[@]}")
		describe "${files[-1]}" <<<"path 1 $ticks work"
	done
	must "$PERCALL" merge -o "$name" "${files[@]}"
}
runs calm 1000e3 1001e3 999e3
runs calm_slower 1030e3 1031e3 1029e3 1030e3
runs wild 800e3 1200e3 1600e3
is "repeated runs show a small change, as means" "$(change work '[.verdict, .percent] | @tsv' calm calm_slower)" $'slower per call\t3'
is "and a large one to be noise" "$(change work '[.verdict, .percent] | @tsv' calm wild)" $'within noise\t20'
