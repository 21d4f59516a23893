#!/bin/bash
# SPDX-License-Identifier: MIT
# percall annotate, against a program with a known split and against objdump.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

mkdir src
cp "$HERE/programs/hot.c" src
must gcc -O2 -g -Wl,--build-id -o hot src/hot.c
annotate() { "$PERCALL" annotate "$@" 2>&1; }

# share MARKER: of the source line that holds it, in the listing on stdin.
share() { awk -v marker="/* $1 */" 'index($0, marker) { sub(/%/, "", $1); print $1; exit }'; }

# With some 500 samples, the standard error of either share is 2 points.
for mode in sample auto; do
	must "$PERCALL" run -q --mode $mode -o $mode -- ./hot
	annotate work $mode >$mode.txt
	between "$mode: the short loop has a quarter of the samples" "$(share SHORT <$mode.txt)" 13 37
	between "$mode: the inlined loop has the rest" "$(share LONG <$mode.txt)" 63 87
	near "$mode: which also count for the line that calls it" "$(share CALL <$mode.txt)" "$(share LONG <$mode.txt)" 1
done
is "the instructions' samples add up" \
	"$(annotate --asm-only work sample | awk '$1 ~ /%$/ { sum += $2 } END { print sum }')" \
	"$(awk 'NR == 1 { print $(NF - 1) }' sample.txt)"
between "an inlined function can be asked for" "$(annotate churn sample | share LONG)" 95 100

if [ "$(uname -m)" != x86_64 ]; then
	skip "instructions, and files that have changed" "only x86-64 is disassembled"
	exit
fi
ours=$(annotate --asm-only --all work sample | cut -c 16-25 | grep -E '^ +[0-9a-f]+$' | xargs)
theirs=$(nm -nS hot | while read -r start size _ name; do
	[[ $name != work && $name != work.cold ]] ||
		objdump -d --start-address=$((0x$start)) --stop-address=$((0x$start + 0x$size)) --no-show-raw-insn hot
done | sed -nE 's/^ +([0-9a-f]+):.*/\1/p' | xargs)
is "the instructions are objdump's, the cold part included" "$ours" "${theirs:-none}"
like "a call names its target" "$(<sample.txt)" 'call +0x[0-9a-f]+ +<complain>'
like "a loop is marked at both ends" "$(<sample.txt)" '([0-9a-f]+)> .*\(back\)'
like "--att changes the syntax" "$(annotate --att work sample)" 'imul +%r'
strace -f -qq -e trace=execve -o trace "$PERCALL" annotate work sample >/dev/null
is "no other program is started" "$(grep -c execve trace)" 1

mv src moved
like "missing source is named, and the samples stay" "$(annotate work sample)" '% +[0-9]+ +hot\.c:[0-9]+.*not found'
between "--source-dir finds it" "$(annotate --source-dir moved work sample | share LONG)" 63 87
mkdir other_ends
tr '\n' '\r' <moved/hot.c >other_ends/hot.c
between "lines may end in CR" "$(annotate --source-dir other_ends work sample | share LONG)" 63 87
mv moved src
sed -i $'s/SHORT/SHORT \033[2J\a/' src/hot.c
touch -d '1 minute' src/hot.c
like "source that is newer than the binary is pointed out" "$(annotate work sample)" 'changed since the build'
like "control characters in it are harmless" "$(annotate work sample)" 'SHORT \?\[2J\?'

mv hot old
like "a missing binary is an error" "$(annotate work sample; echo $?)" 'No such file.*--binary.*2$'
must gcc -O1 -g -Wl,--build-id -o hot src/hot.c
like "so is a changed one" "$(annotate work sample; echo $?)" 'changed since the run: its build-id.*2$'
between "--binary takes the one that ran" "$(annotate --binary old work sample | share LONG)" 63 87

must gcc -O2 -Wl,--build-id=none -o bare src/hot.c
must "$PERCALL" run -q --mode sample -o bare.out -- ./bare
like "without -g there are instructions alone" "$(annotate work bare.out)" 'no line information.*% .*imul'
touch -d '1 minute' bare
like "without a build-id, a change is noticed by its date" "$(annotate work bare.out)" 'changed since the run'
like "an unknown function is an error" "$(annotate wrok sample; echo $?)" "wrok.*2$"
like "so is the profile before the function" "$(annotate sample work)" 'function comes first'
