#!/bin/bash
# SPDX-License-Identifier: MIT
# Patching: what each kind of call costs, and how much later a program starts.
# shellcheck source=tests/lib/bench.sh
. "$(dirname "$0")/../lib/bench.sh"

if [ "$(uname -m)" != x86_64 ]; then
	echo "skipped: only x86-64 code is patched"
	exit 0
fi
programs=$ROOT/tests/patch/programs
run=("$PERCALL" run -q -e ticks -o p --)

gcc -O2 -o cost "$programs/cost.c" || exit 1
for _ in 1 2 3; do
	calc "$(./cost floor) - $(./cost call)" >>floor.ns
	for kind in call tail import; do
		calc "$("${run[@]}" ./cost $kind) - $(./cost $kind)" >>$kind.ns
	done
done
floor=$(median floor.ns)
row 'the floor: two bare rdtsc' "$floor" ns "$(spread floor.ns)"

# per_call WHAT KIND CALLS
per_call() {
	local ns
	ns=$(calc "$(median "$2.ns") / $3")
	target "$1" "$(calc "$ns / $floor")" floors '<=' 0.5 "$ns ns $(spread "$2.ns")"
}
per_call 'a patched call' call 1
per_call 'each of two calls, joined by a tail jump' tail 2
per_call 'a call into libc' import 1

# start_up WHAT LIMIT_MS COMMAND...: the whole run, with the saving of its profile.
start_up() {
	local what=$1 limit=$2
	shift 2
	rm -f added.ms
	for _ in 1 2 3 4 5; do
		calc "1000 * ($(seconds "${run[@]}" "$@") - $(seconds "$@"))" >>added.ms
	done
	target "$what" "$(median added.ms)" ms '<=' "$limit" "$(spread added.ms)"
}
for size in 3000:100 100000:2000; do
	awk -v COUNT="${size%:*}" -f "$programs/many.awk" | gcc -x assembler -o many - || exit 1
	start_up "start-up added, ${size%:*} functions" "${size#*:}" ./many
done
start_up 'start-up added, sqlite3 (4,000 functions)' 100 sqlite3 -version
start_up 'start-up added, cc1plus (42,000 functions)' 2000 \
	"$(g++ -print-prog-name=cc1plus)" -nostdinc -quiet /dev/null -o /dev/null
