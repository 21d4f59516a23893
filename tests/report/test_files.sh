#!/bin/bash
# SPDX-License-Identifier: MIT
# Bad profiles are told apart, and no failure harms a file.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/report/known.sh
. "$HERE/known.sh"

# poke FILE OFFSET BYTES
poke() { printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

describe_server good
size=$(stat -c %s good)
: >empty
mkdir folder
head -c $((size - 1)) good >short
head -c 10 good >shorter
cp good newer && poke newer 8 '\002\0\0\0\375\377\377\377'
cp good flipped && poke flipped $((size - 20)) 'damage'
cat good good >twice
echo PERFILE2 >perf.data

refuses "missing" "cannot open missing: No such file" report missing
refuses "the default file is missing" "cannot open percall.out" report
refuses "a folder" "cannot read folder: Is a directory" report folder
refuses "empty" "empty is empty" report empty
refuses "foreign" "not a percall profile; it is perf's" report perf.data
refuses "a program" "not a percall profile; it is a program" report "$PERCALL"
refuses "cut by one byte" "short is cut short" report short
refuses "cut in its first bytes" "shorter is cut short" report shorter
refuses "damaged" "flipped is damaged" report flipped
refuses "with more after its end" "twice is damaged" report twice
refuses "newer" "format 2 and needs a newer percall" report newer
refuses "diff says which file" "short is cut short" diff good short
is "a profile can come through a pipe" "$("$PERCALL" report - < <(cat good))" "$("$PERCALL" report good)"

echo precious >kept
refuses "a bad input" "cut short" report -o kept short
cp good sum
refuses "one bad input among good ones" "cut short" merge -o sum good short good
check "leaves the earlier sum" cmp sum good
must "$BUILD/tests/report/programs/grow" large 20000 100 1
said=$(ulimit -f 8 && "$PERCALL" report -f json -o kept large 2>&1)
like "a write that fails half way" "$? $said" '^2 .*cannot write kept: File too large'
is "none of them touched the output" "$(cat kept)" precious
is "or left anything behind" "$(find . -name '.percall*')" ""
refuses "a full device" "No space left" report -o /dev/full good
refuses "a missing folder" "cannot write nowhere/out" report -o nowhere/out good
refuses "the profile itself" "will not replace ./good: it is a profile" report -o ./good good

ln -s kept link
must "$PERCALL" report -o link good
is "a link is replaced and not followed" "$(cat kept) $(stat -c '%F %a' link)" "precious regular file 600"
{ echo first && "$PERCALL" report -o /dev/stdout good; } >both
like "/dev/stdout keeps what is there" "$(cat both)" '^first.\./app'
