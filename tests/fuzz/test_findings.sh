#!/bin/bash
# SPDX-License-Identifier: MIT
# Each parser takes the fuzzers' seeds, and every input that once broke it.
# Some of those show only under "make test-sanitize".
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/fuzz/seeds.sh
. "$HERE/seeds.sh"
shopt -s nullglob
export G_DEBUG=fatal-criticals

for source in "$HERE"/fuzz_*.c; do
	name=$(basename "${source##*/fuzz_}" .c)
	mkdir "$name"
	must "seed_$name" "$name"
	check "$name: seeds" "$BUILD/tests/fuzz/replay_$name" "$name"/*
	for finding in "$HERE/findings/$name"/*; do
		check "$name: ${finding##*/}" timeout 120 "$BUILD/tests/fuzz/replay_$name" "$finding"
	done
done
