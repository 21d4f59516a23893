#!/bin/bash
# SPDX-License-Identifier: MIT
# Whole stacks of known shapes, with no frame pointers, from perf and from timer signals.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/sample/stacks.sh
. "$HERE/stacks.sh"

build shapes
must gcc -O2 -I"$ROOT" -shared -fPIC -o libwork.so "$PROGRAMS/work.c"
must gcc -O2 -I"$ROOT" -shared -fPIC -DHIDDEN=other_work -o libother.so "$PROGRAMS/work.c"
MAIN='^_start;.*;main;'

sample() { must "$PERCALL" run -q --mode sample --source "$source" -o p -- "$@"; }

# The shares leave room for the program's start and end, which are sampled too.
shape() {
	sample ./shapes "$1" "${4:-300}"
	between "$source: $2" "$(share p "$3")" 85 100
}

shapes() {
	source=$1
	# So few samples fit any ring, however long the tool is held up.
	sample ./shapes split 2
	is "$source: the profile says how it was made" \
		"$(query p '[.mode, .source, .calls, .off_cpu_ns, .samples_lost] | @json')" \
		"[\"sample\",\"$source\",null,null,0]"
	sample ./shapes split 1000
	between "$source: three quarters of the samples are under heavy" \
		"$(share p "${MAIN}split;heavy;leaf;spin" ';leaf')" 60 90
	all_match "$source: every stack in spin is one of the two possible" p "${MAIN}split;(heavy|light);leaf;spin" ';spin(;|$)'
	# A virtual machine's pauses are lost to perf, and charged to the timers.
	between "$source: the ticks add up to the CPU time" "$(query p '.total.ticks / .tick_hz')" 0.8 4
	is "$source: an inlined function has its own frame and file" \
		"$(figure p spin '"\(.inlined) \(.file | sub(".*/"; ""))"')" "true spin.h"
	is "$source: functions have their lines" "$(figure p heavy .line)" \
		"$(grep -n 'void heavy' "$PROGRAMS/shapes.c" | cut -d: -f1)"

	shape aligned "through a realigned frame with alloca" "${MAIN}aligned;leaf"
	shape callback "through libc and back" "${MAIN}callback;.*compare;leaf"
	shape interrupted "through a signal frame" "${MAIN}interrupted;.*raise;.*\\[signal\\];handler;leaf"
	shape vdso "through the vdso" "${MAIN}vdso"
	between "$source: the vdso is a module" "$(query p \
		'100 * (.modules[] | select(.name == "[vdso]") | .total.ticks) / .total.ticks')" 20 100
	shape tall "through 45 KiB of stack" "${MAIN}tall;descend;leaf"
	is "$source: recursion is an edge" "$(callers p descend)" "descend:null tall:null"
	shape hollow "through a frame with untouched pages" "${MAIN}hollow;leaf" 600
	shape fiber "from the start of a fiber" '^[^[;][^;]*;fiber_body;leaf'
	shape threads "into a static function of a library, in threads that block signals" \
		'^[^[].*;worker;work;hidden_work' 600
	is "$source: threads are kept apart" "$(query p '[.threads[] | select(.name == "worker")] | length')" 2

	sample ./shapes mutual 400
	between "$source: 100 depths of mutual recursion make few paths" \
		"$(query p '[.paths[] | select(.name == "ping" or .name == "pong")] | length')" 3 6
	is "$source: with both edges" "$(callers p ping) $(callers p pong)" "mutual:null pong:null ping:null"

	# Samples that wait too long for the tool cannot be completed.
	sample ./shapes deep 1500
	between "$source: through 2 MiB of stack" "$(share p "${MAIN}deep;descend;leaf")" 30 100
	is "$source: the rest are counted as broken" "$(count p '^\[broken stack\]')" "$(query p .samples_broken)"
	all_match "$source: and none is cut silently" p "^\\[broken stack\\];descend|${MAIN}deep;descend" ';descend(;|$)'

	sample ./shapes elsewhere 1000
	between "$source: from an alternate signal stack back to the thread's" \
		"$(share p "${MAIN}elsewhere;.*\\[signal\\];handler;leaf")" 30 100

	sample ./shapes reloaded 1000
	between "$source: a library that was unloaded keeps its samples" "$(share p 'work;hidden_work')" 25 75
	between "$source: and so does the next one at its address" "$(share p 'work;other_work')" 25 75

	sample sh -c './shapes forked 800; true'
	between "$source: a fork's child has whole stacks" "$(share p "${MAIN}forked;light;leaf")" 10 40
	is "$source: and a process of its own" \
		"$(query p '[.processes[] | select(.command == "./shapes forked 800")] | length')" 2

	sample ./shapes churn 2400
	between "$source: 600 threads share few slots" "$(query p '.threads | length')" 64 400
	between "$source: and keep their samples" "$(share p ';brief')" 85 100
}
each_source shapes

goroutines() {
	for flags in '' '-s -w'; do
		must env GOCACHE="$CACHE/go" go build -ldflags="$flags" -o goroutines "$PROGRAMS/goroutines.go"
		is "$1, Go ($flags): same output" \
			"$("$PERCALL" run -q --source "$1" -o p -- ./goroutines 2>/dev/null)" "$(./goroutines)"
		between "$1, Go ($flags): whole stacks into a leaf without a frame" \
			"$(share p '^runtime.goexit;runtime.main;main.main;main.shallow;main.leaf' 'main.leaf')" 40 100
		all_match "$1, Go ($flags): no impossible stack" p \
			'^(\[broken stack\]|runtime.goexit;main.main.func1);main.descend;main.leaf|main.shallow;main.leaf' \
			'main.(descend|shallow);main.leaf'
	done
}
each_source goroutines

if ! has_perf; then
	skip "other compilers and ways of linking" "perf_event_open is denied"
	exit 0
fi
source=perf

CC=clang build shapes
shape callback "built by clang" "${MAIN}callback;.*compare;leaf;spin"
build shapes -static 2>/dev/null
shape interrupted "linked statically" "${MAIN}interrupted;.*\\[signal\\];handler;leaf"
build shapes -fno-asynchronous-unwind-tables
shape split "with .debug_frame alone" "${MAIN}split;(heavy|light);leaf"
build shapes -g0 -fno-asynchronous-unwind-tables -fno-omit-frame-pointer
shape split "with frame pointers alone" "${MAIN}split;(heavy|light);leaf"
build shapes -s
shape split "stripped" '^shapes\+0x.*;shapes\+0x[0-9a-f]+;shapes\+0x[0-9a-f]+'
like "which a note says" "$(query p '.notes[]')" 'is stripped.*debug file'
