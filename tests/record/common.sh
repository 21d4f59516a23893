# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/lib/paths.sh
. "$ROOT/tests/lib/paths.sh"

# The ways into a program, as the compiler commands that call for them.
declare -A COMPILERS=(
	[gcc-hooks]="gcc -O2 -finstrument-functions"
	[gcc-O0-hooks]="gcc -O0 -finstrument-functions"
	[clang-hooks]="clang -O2 -finstrument-functions"
	[clang-late-hooks]="clang -O2 -finstrument-functions-after-inlining"
	[patched]="gcc -O2"
	[patched-O0]="gcc -O0"
)
WAYS=(gcc-hooks gcc-O0-hooks clang-hooks clang-late-hooks)
MAIN_WAYS=(gcc-hooks)
if [ "$(uname -m)" = x86_64 ]; then
	WAYS+=(patched patched-O0)
	MAIN_WAYS+=(patched)
fi

# build WAY SOURCE [FLAG...]: makes ./program.
build() {
	local compiler
	read -ra compiler <<<"${COMPILERS[$1]}"
	must "${compiler[@]}" -D_GNU_SOURCE -o program "$HERE/programs/$2" -pthread "${@:3}"
}

# record [OPTION...] -- COMMAND...: saves the profile as p, and the program's output as out.
record() { "$PERCALL" run -q -o p "$@" >out; }

# same_as_plain NAME COMMAND...
same_as_plain() {
	local name=$1 plain
	shift
	plain=$("$@"; echo "status $?")
	is "$name: same as plain" "$(record -- "$@"; status=$?; cat out; echo "status $status")" "$plain"
}

# ms FUNCTION FIELD: one of its figures in ticks, as milliseconds.
ms() { query p ".tick_hz as \$hz | .functions[] | select(.name == \"$1\") | $2 * 1000 / \$hz"; }
