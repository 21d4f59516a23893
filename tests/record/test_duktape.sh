#!/bin/bash
# SPDX-License-Identifier: MIT
# The demo's program, built with hooks, against another counter of the same hooks.
# shellcheck source=tests/record/common.sh
. "$(dirname "$0")/common.sh"

# Duktape seeds its hashes with an address, so both runs need the same addresses and allocations.
duk=(setarch -R "$BUILD/demo/duk-hooks" "$ROOT/demo/work.js" 1)
must gcc -O2 -shared -fPIC -D_GNU_SOURCE -o count.so "$HERE/programs/count_hooks.c"

same_as_plain "Duktape" "${duk[@]}"
LD_PRELOAD=./count.so "${duk[@]}" 2>counts >/dev/null
nm "$BUILD/demo/duk-hooks" | awk 'NR == FNR { calls[$1] = $2; next } $1 in calls { print $3, calls[$1] }' \
	counts - | sort >expected
query p '.functions[] | select(.module == "duk-hooks") | "\(.name) \(.calls)"' | sort >observed
between "hundreds of functions ran" "$(wc -l <expected)" 500 5000
is "every count is the same" "$(diff expected observed)" ""
is "longjmp leaves no call open" "$(callers p duk_destroy_heap)" "main:1"
