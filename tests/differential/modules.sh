# shellcheck shell=bash
# SPDX-License-Identifier: MIT

# calls_in PROFILE START: prints the calls that were counted in the modules whose names start so.
calls_in() {
	"$PERCALL" report --view modules --format csv --columns calls,name "$1" |
		awk -F, -v start="$2" 'index($2, start) == 1 { sum += $1 } END { printf "%.0f\n", sum }'
}
