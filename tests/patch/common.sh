# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# What the tests of patching share. Source it in place of tap.sh.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"

# shellcheck disable=SC2034 # for the tests
PROGRAMS=$ROOT/tests/patch/programs

if [ "$(uname -m)" != x86_64 ]; then
	skip "patching" "only x86-64 code is patched"
	exit 0
fi

# profile NAME [OPTION...] -- COMMAND...: checks that it runs as it does plainly. Leaves the profile
# in "p", and its JSON report in "p.json".
profile() {
	local name=$1 options=() plain
	shift
	while [ "$1" != -- ]; do
		options+=("$1")
		shift
	done
	shift
	plain=$("$@" 2>&1; echo "status $?")
	is "$name: same as plain" "$("$PERCALL" run -q -o p "${options[@]}" -- "$@" 2>&1; echo "status $?")" "$plain"
	"$PERCALL" report --format json p >p.json
}

# calls FUNCTION...: prints the count of each in the last profile, or "none".
calls() {
	jq -r '[$ARGS.positional[] as $name | [.functions[] | select(.name == $name) | .calls // empty] |
		add // "none"] | join(" ")' p.json --args "$@"
}

# called_by FUNCTION: prints "caller:calls ...", sorted by name.
called_by() {
	jq -r --arg name "$1" \
		'[.edges[] | select(.callee == $name) | "\(.caller):\(.calls)"] | sort | join(" ")' p.json
}

# refusal FUNCTION: prints why it has no probe.
refusal() { jq -r --arg name "$1" '.skipped[] | select(.name == $name) | .reason' p.json; }

# code_differences PID FILE: prints how many bytes of .text are not as in FILE, which is not a PIE.
code_differences() {
	local address offset size
	read -r address offset size < <(readelf -SW "$2" | sed -n 's/.* \.text *PROGBITS *//p')
	cmp -l <(tail -c +$((0x$offset + 1)) "$2" | head -c $((0x${size%% *}))) \
		<(dd if="/proc/$1/mem" iflag=skip_bytes,count_bytes skip=$((0x$address)) \
			count=$((0x${size%% *})) bs=64K status=none) | wc -l
}
