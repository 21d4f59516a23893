#!/bin/bash
# SPDX-License-Identifier: MIT
# percall annotate beside perf annotate, on a small and a large function.
# shellcheck source=tests/lib/bench.sh
. "$(dirname "$0")/../lib/bench.sh"
set -e

compare() {
	local function=$1
	shift
	"$PERCALL" run -q --mode sample -F 2000 -o profile -- "$@" >/dev/null
	perf record -q -N -e cpu-clock:u -F 2000 -o perf.data "$@" >/dev/null
	rm -f ours theirs
	for _ in 1 2 3 4 5; do
		seconds "$PERCALL" annotate --all "$function" profile >>ours
		grep -q '%' last.out
		seconds perf annotate --stdio -l -i perf.data "$function" >>theirs
		grep -q 'Percent' last.out
	done
	target "annotate $function, over perf annotate" "$(calc "$(median ours) / $(median theirs)")" x '<=' 0.5 \
		"$(calc "1000 * $(median ours)") ms against $(calc "1000 * $(median theirs)") ms"
}

gcc -O2 -g -o hot "$ROOT/tests/annotate/programs/hot.c"
compare work ./hot
compare duk__js_execute_bytecode_inner "$BUILD/demo/duk" "$ROOT/demo/work.js" 5
