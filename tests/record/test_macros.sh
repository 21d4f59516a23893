#!/bin/bash
# SPDX-License-Identifier: MIT
# The macros, from C and C++, shared and static, under "run" and in a program that runs already.
# shellcheck source=tests/record/common.sh
. "$(dirname "$0")/common.sh"

source=$HERE/programs/macros.c
strict=(-O2 -Wall -Wextra -Wshadow -Werror)
static=(-I"$ROOT/lib/include" -x none "$BUILD/libpercall.a")
expected="request 1000 request;flush 1000 request;parse 1000 request;parse;token 2500"
sites() { paths p | grep -v '^\[' | xargs; }

for compiler in gcc clang "g++ -x c++" "clang++ -x c++"; do
	read -ra cc <<<"$compiler"
	must "${cc[@]}" "${strict[@]}" -o program "$source" "${WITH_PERCALL[@]}"
	same_as_plain "$compiler" ./program
	is "$compiler: paths" "$(sites)" "$expected"
done

must gcc "${strict[@]}" -o program "$source" "${static[@]}" -Wl,--gc-sections
same_as_plain "static library" ./program
is "static library: paths" "$(sites)" "$expected"
must gcc "${strict[@]}" -static -o program "$source" "${static[@]}" 2>/dev/null
same_as_plain "static program" ./program
is "static program: paths" "$(sites)" "$expected"

must gcc "${strict[@]}" -DPERCALL_DISABLE -I"$ROOT/lib/include" -o program "$source"
is "PERCALL_DISABLE leaves nothing" "$(nm program | grep -ci percall)" 0

must gcc "${strict[@]}" -finstrument-functions -o program "$source" "${WITH_PERCALL[@]}"
record -- ./program
is "with hooks too, a function has one row" "$(figure p parse .calls) $(callers p token)" "1000 parse:2500"

must gcc "${strict[@]}" -o program "$source" "${WITH_PERCALL[@]}"
record --skip parse -- ./program
is "--skip hands calls to the caller" "$(sites)" "request 1000 request;flush 1000 request;token 2500"

record -- ./program unbalanced
notes=$(query p '.notes[]')
like "a BEGIN without END is named" "$notes" 'PERCALL_BEGIN\("forgotten"\) at [^ ]*macros.c:[0-9]+'
like "an END without BEGIN is named" "$notes" 'PERCALL_END\(\) at [^ ]*macros.c:[0-9]+ had no'
is "neither disturbs the rest" "$(paths p | grep -E '^(forgotten|request) ' | xargs)" "forgotten 100 request 1001"

./program serve >served &
server=$!
must wait_for 20 grep -q 'done' served
# Whether the probes are on is the low bit of the word at offset 12 of the segment.
recording() { [ $(($(od -An -tu4 -j12 -N4 "/proc/$server/fd/1000") & 1)) = 1 ]; }
idle() { ! recording; }
check "a program that nobody watches is idle" idle
for mode in auto exact; do
	started_ms=$(date +%s%3N)
	"$PERCALL" attach -q -p $server --mode $mode --for 1 -o p
	elapsed_ms=$(($(date +%s%3N) - started_ms))
	is "attached in $mode mode" "$(query p .mode)" $mode
	# It sleeps for a millisecond after each, and made 1,001 before.
	between "$mode: only the calls since then" "$(figure p request .calls)" 5 $elapsed_ms
	check "$mode: idle again afterwards" idle
done

"$PERCALL" attach -q -p $server -o killed &
viewer=$!
must wait_for 20 recording
"$PERCALL" attach -q -p $server --for 0.5 -o p
between "a second viewer sees the calls" "$(figure p request .calls)" 5 1e6
check "and leaves the first one recording" recording
{ kill -KILL $viewer && wait $viewer; } 2>/dev/null
check "probes go idle after a viewer is killed" wait_for 60 idle
