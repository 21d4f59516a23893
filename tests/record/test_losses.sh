#!/bin/bash
# SPDX-License-Identifier: MIT
# Calls and samples are not dropped; where they must be, the counts are marked.
# shellcheck source=tests/record/common.sh
. "$(dirname "$0")/common.sh"

steps() { figure p step '"\(.calls) \(.partial)"'; }

for way in "${MAIN_WAYS[@]}"; do
	build "$way" late_calls.c
	record -- ./program
	is "$way: calls in the last round of destructors" "$(steps)" "$(cat out) false"
	record -- ./program starve 2>/dev/null
	is "$way: a child that cannot record makes the counts partial" "$(steps)" "$(cat out) true"

	build "$way" confined.c
	record -- ./program
	is "$way: so does a seccomp filter" "$(steps)" "1000 true"
done

build gcc-hooks crowded.c "${WITH_PERCALL[@]}"
record -- ./program
unmarked=$(figure p host .samples)
between "samples were taken" "$(figure p wide .samples)" 20 1e5
# A few are in code that it calls, such as the linker's stubs.
near "each of them keeps its address" \
	"$("$PERCALL" annotate wide p | grep -m 1 -oE '[0-9]+ samples' | cut -d ' ' -f 1)" "$(figure p wide .samples)" 5
record -- ./program ranges
between "samples in the 3,000th range of probes are not the program's" "$(figure p host .samples)" 0 "$unmarked / 10"
