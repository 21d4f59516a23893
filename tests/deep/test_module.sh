#!/bin/bash
# SPDX-License-Identifier: MIT
# The module's cases, with a long fuzz, under KASAN, lockdep and kmemleak; then the long ones on
# arm64. SEED is the fuzzer's seed and SCALE its length. CASES picks among the first by name.
# shellcheck source=tests/kmod/guests.sh
. "$(dirname "$0")/../kmod/guests.sh"

cases=$BUILD/tests/kmod/cases-x86_64
long=(--deep "${SCALE:-20}" --seed "${SEED:-$RANDOM}")
read -ra chosen <<<"${CASES:-}"
least=$((${#chosen[@]} ? 4 : 67))

check_guest "x86_64 debug" $least --kernel debug --memory 1024 --timeout 10000 --file "$cases" \
	"$HERE/leak_check" "$cases" "${long[@]}" "${chosen[@]}"
each_kernel arm64 '' 3 "${long[@]}" width_of_the_counter random_calls
