#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs the examples of the README and the manual as they are printed, and checks what they promise.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
export PATH=$BUILD:$PATH PKG_CONFIG_PATH=$BUILD

# blocks LANGUAGE PAGE: the page's fenced blocks of that language.
blocks() { awk -v open="\`\`\`$1" '$0 == "```" { inside = 0 } inside; $0 == open { inside = 1 }' "$ROOT/$2"; }
follow() { blocks sh "$1" | bash -e >shown 2>&1 || ! cat shown; }

if [ "$(uname -m)" = x86_64 ]; then
	blocks c docs/first-profile.md >store.c
	check "the tutorial's commands work" follow docs/first-profile.md
	is "grow ran as often as it says" "$(callers before.percall grow)" insert:18
	is "insert has the tail that it says" \
		"$(figure before.percall insert '.per_call.ticks | .max > 1000 * .p50')" true
	is "the fix takes grow away" "$(figure after.percall grow .calls)" ""
	like "annotate shows the source" "$(cat shown)" 'while \(slots\[at % room\]'
else
	skip "the tutorial" "it patches a program, which needs x86-64"
fi

blocks c docs/macros.md >server.c
check "the macros' example works" follow docs/macros.md
is "and has its rows" "$(callers percall.out parse) $(callers percall.out reply)" "handle:3000 handle:1000"

demo=$(MAKEFLAGS='' make -s -C "$ROOT" B="$BUILD" demo 2>&1)
like "make demo prints the table" "$demo" 'duk__js_execute_bytecode'
like "and the command for the live view" "$demo" 'percall top -- '

broken=$(cd "$ROOT" && for page in README.md docs/*.md; do
	grep -oE '\]\([^)#:]+' "$page" | cut -c3- | while read -r link; do
		[ -e "$(dirname "$page")/$link" ] || echo "$page: $link"
	done
done)
is "every link leads to a file" "$broken" ""
