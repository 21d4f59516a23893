# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Timing and the result table, for benchmark scripts.
# shellcheck source=tests/lib/env.sh
. "$(dirname "${BASH_SOURCE[0]}")/env.sh"

calc() { awk "BEGIN { printf \"%.6g\\n\", ($1) }"; }

# seconds COMMAND...: prints its wall time. Its output goes to $SCRATCH/last.out and last.err.
seconds() {
	local start=${EPOCHREALTIME/[.,]/}
	"$@" >"$SCRATCH/last.out" 2>"$SCRATCH/last.err" || {
		echo "failed: $*" >&2
		cat "$SCRATCH/last.err" >&2
		return 1
	}
	calc "(${EPOCHREALTIME/[.,]/} - $start) / 1e6"
}

# median FILE, spread FILE: of one number a line. The spread is half the range, in percent.
median() { sort -g "$1" | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'; }
spread() {
	sort -g "$1" | awk -v m="$(median "$1")" \
		'NR == 1 { low = $1 } END { printf "±%.0f%%\n", m ? 50 * ($1 - low) / (m < 0 ? -m : m) : 0 }'
}

# row WHAT VALUE UNIT [NOTE]
row() { printf '%-58s %10.4g %-8s %s\n' "$1" "$2" "$3" "${4:-}"; }

# target WHAT VALUE UNIT '<=' | '>=' LIMIT [NOTE]
target() {
	local verdict=MISSED
	[ "$(calc "($2) $4 ($5)")" != 1 ] || verdict=met
	row "$1" "$2" "$3" "$verdict ($4 $5) ${6:-}"
}
