# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Checks for test scripts. Each prints one TAP line, and what was seen when it fails.
# shellcheck source=tests/lib/env.sh
. "$(dirname "${BASH_SOURCE[0]}")/env.sh"

pass() { echo "ok - $1"; }
skip() { echo "ok - $1 # SKIP $2"; }
fail() {
	echo "not ok - $1"
	shift
	printf '%s\n' "$@" | sed 's/^/#   /'
	return 1
}

# must COMMAND...: set-up without which the rest of the script means nothing.
must() { "$@" || { fail "set-up: $*" "status $?" || exit 1; }; }

# check NAME COMMAND...
check() {
	local name=$1
	shift
	if "$@"; then pass "$name"; else fail "$name" "failed: $*"; fi
}

# is NAME OBSERVED EXPECTED
is() { if [ "$2" = "$3" ]; then pass "$1"; else fail "$1" "expected: $3" "observed: $2"; fi; }

# like NAME OBSERVED REGEX
like() { if [[ $2 =~ $3 ]]; then pass "$1"; else fail "$1" "expected: /$3/" "observed: $2"; fi; }

# between NAME OBSERVED LOW HIGH
between() {
	if [[ $2 =~ ^-?[0-9][0-9.e+-]*$ ]] && awk "BEGIN { exit !($2 >= $3 && $2 <= $4) }"; then
		pass "$1"
	else
		fail "$1" "expected: $3 to $4" "observed: $2"
	fi
}

# near NAME OBSERVED EXPECTED PERCENT
near() { between "$1" "$2" "($3) * (1 - $4 / 100)" "($3) * (1 + $4 / 100)"; }

# query PROFILE FILTER: applies a jq filter to the JSON report.
query() { "$PERCALL" report --format json "$1" | jq -r "$2"; }

# figure PROFILE FUNCTION FILTER: the same on one function's row, as in: figure p main .calls
figure() { query "$1" ".functions[] | select(.name == \"$2\") | $3"; }

# callers PROFILE FUNCTION: prints "caller:calls ...", sorted by name.
callers() {
	query "$1" "[.edges[] | select(.callee == \"$2\") | \"\\(.caller):\\(.calls)\"] | sort | join(\" \")"
}
