# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# What the tests of names share.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"

unset DEBUGINFOD_URLS
dump() { "$BUILD/tests/symbols/dump" "$@"; }

# field FILE LINKAGE_REGEX COLUMN...: of the symbols whose linker names match.
field() { dump "$1" | R=$2 awk -F'\t' '$4 ~ ENVIRON["R"]' | cut -f "$3"; }
names() { dump "$1" | cut -f 5 | grep -c "^$2\$"; }

# hottest PROFILE: the function with the most time of its own.
hottest() { query "$1" '.functions | max_by(.self.ticks // 0) | .name'; }
