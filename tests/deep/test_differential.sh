#!/bin/bash
# SPDX-License-Identifier: MIT
# Over 100 of Debian's programs give the same output and status under percall as without it.
# CASES picks among those of tests/differential/cases, and WAYS among auto, exact, attach and spoil.
# shellcheck source=tests/differential/compare.sh
. "$(dirname "$0")/../differential/compare.sh"

between "the table's distinct programs from Debian" "$(rows cases | while read -r _ _ _ program _; do
	realpath -e "/usr/bin/$program" 2>/dev/null
done | sort -u | wc -l)" 100 1000

mapfile -t names < <(rows cases | cut -d' ' -f1)
compare_all "${names[@]}"
