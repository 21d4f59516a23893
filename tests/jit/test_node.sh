#!/bin/bash
# SPDX-License-Identifier: MIT
# Node, with no flags and with its own.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/sample/stacks.sh
. "$HERE/../sample/stacks.sh"

on_one_cpu
mkdir work && cp "$HERE/programs/app.js" work/ && cd work || exit 1
plain=$(node app.js 2>&1)
sample() { "$PERCALL" run -q --mode sample --source "$source" -o ../p -- "$@" 2>&1; }

started='^_start;.*;node::Start[(;]' app='\(anonymous app.js:1(:1)?\);outer;fib'

nodes() {
	source=$1
	is "$source: same output and environment" "$(sample sh -c 'node app.js')" "$plain"
	between "$source: whole stacks from the start of the process into JavaScript" \
		"$(share ../p "$started.*;$app" ';fib')" 85 100
	is "$source: the tiers of a function are one row, with its source" \
		"$(figure ../p fib '"\(.file):\(.line)"')" "$PWD/app.js:5"
	is "$source: nothing is left in the folder" "$(ls -I probe.out)" app.js
	is "$source: or in /tmp" "$(query ../p '.processes[].pid' | xargs -I{} find /tmp -maxdepth 1 -name 'perf-{}.map')" ""

	# V8 does not name the interpreted functions that come out of Node's start-up snapshot.
	sample node --no-node-snapshot app.js >/dev/null
	between "$source: through Node's own JavaScript" \
		"$(share ../p "$started.*;Module._compile;$app" ';fib')" 85 100

	sample node --expose-gc app.js churn >/dev/null
	between "$source: code that reuses addresses gets its own name" \
		"$(share ../p ';even;even_[0-9]+|;odd;odd_[0-9]+' ';(even|odd);')" 70 100

	sample node --perf-prof --expose-gc app.js churn >/dev/null
	all_match "$source: with a jitdump, always" ../p ';even;even_|;odd;odd_' ';(even|odd);(even|odd)_'
	between "$source: and nearly all have one" "$(share ../p ';(even|odd)_[0-9]+' ';(even|odd);')" 85 100
	rm -f jit-*.dump isolate-*.log
}
each_source nodes
