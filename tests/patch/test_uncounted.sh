#!/bin/bash
# SPDX-License-Identifier: MIT
# A library function that may have been called from code with no probes is marked, and no other.
# shellcheck source=tests/patch/common.sh
. "$(dirname "$0")/common.sh"

marked() { jq -r '[.functions[] | select(.partial).name] | sort | join(" ")' p.json; }

must gcc -O2 -o uncounted "$PROGRAMS/uncounted.c"
profile "plain" -- ./uncounted
is "the callers have no probes, so each count is that of main()" \
	"$(jq -r '[.skipped[].name] | sort | join(" ")' p.json): $(calls getpid getuid getgid getppid)" \
	"called pointed_at seldom: 1 1 1 1"
is "marked are those whose hidden callers may have run" "$(marked)" "getpid getuid"
profile "with one more" -- ./uncounted seldom
is "and one more, once the way to its caller has been taken" "$(marked)" "getgid getpid getuid"
profile "--skip" --skip called -- ./uncounted
is "a caller that the user has left out causes no mark" "$(marked)" getuid
profile "--only" --only getpid -- ./uncounted
is "to ask for a library function is to ask for all its calls" "$(marked)" getpid
