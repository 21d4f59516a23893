#!/bin/bash
# SPDX-License-Identifier: MIT
# The module's cases, with a long fuzz and churn, under KASAN, lockdep and kmemleak.
# SEED picks the fuzzer's seed, SCALE its length, and ARCHS the guests.
# shellcheck source=tests/kmod/guests.sh
. "$(dirname "$0")/../kmod/guests.sh"

# deep ARCH 'VM OPTIONS' LEAST
deep() {
	local cases=$BUILD/tests/kmod/cases-$1
	check_guest "$1 debug${2:+ $2}" "$3" --arch "$1" --kernel debug ${2:+"$2"} --memory 1024 \
		--timeout 7000 --file "$cases" \
		"$HERE/leak_check" "$cases" --deep "${SCALE:-60}" --seed "${SEED:-$RANDOM}"
}

for arch in ${ARCHS:-x86_64 arm64}; do
	deep "$arch" '' 62
	[ "$arch" != arm64 ] || deep arm64 --hybrid 55
done
