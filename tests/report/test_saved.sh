#!/bin/bash
# SPDX-License-Identifier: MIT
# Profiles saved in each format must go on opening, with the same figures. Never make them anew.
# 1-run.prof is rank 0 of a C++ program with a child and a thread; 1-merged.prof adds rank 1.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

run=$HERE/saved/1-run.prof merged=$HERE/saved/1-merged.prof

is "format 1: the header" "$(query "$run" '[.mode, .source, .host, .rank, .exit_status, .tick_hz, .tick_step, .overhead.ticks] | tojson')" \
	'["auto","perf","example",0,3,2596117866,26,175987612]'
is "format 1: the whole" "$(query "$run" '[.total, (.processes | length), (.threads | length)] | tojson')" \
	'[{"ticks":27531542,"page-faults":28},2,3]'
is "format 1: a function" "$(figure "$run" 'Map<int, long>::get' '[.signature, .line, .calls, .self.ticks, .off_cpu_ns] | tojson')" \
	'["(int)",7,5000,11779585,7002293]'
is "format 1: its calls" "$(figure "$run" 'Map<int, long>::get' '[.per_call.ticks.min, .per_call.ticks.max, .slowest[0].ticks, .disturbed.preempted] | tojson')" \
	'[1855,143607,143607,2]'
is "format 1: recursion" "$(callers "$run" fib)" "fib:637592 main:2"
is "format 1: the timeline" "$("$PERCALL" report -f trace "$run" | jq '.traceEvents[] | select(.name == "nap").dur')" 20080.993
is "format 1: ranks" "$(figure "$merged" fib '[.calls, .ranks.self.min, .ranks.self.max, .ranks.self.max_rank] | tojson')" \
	'[1275188,14462176,16075645,1]'
must "$PERCALL" merge -o more "$run" "$merged"
is "format 1: it merges further" "$(figure more fib '[.calls, .ranks.count] | tojson')" '[1912782,3]'
