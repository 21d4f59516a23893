#!/bin/bash
# SPDX-License-Identifier: MIT
# A program that scribbles on its segment harms neither the tool nor its neighbours' figures.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/fuzz/seeds.sh
. "$HERE/seeds.sh"

must build_segment
must gcc -O1 -finstrument-functions -o neighbour -xc - <<<'void once(void) {} int main(void) { once(); }'

for seed in $(seq "${SEEDS:-6}"); do
	mode=(--mode auto)
	((seed % 2)) || mode=(--trace=5us -e page-faults)
	"$PERCALL" run -q -o p "${mode[@]}" -- sh -c "./neighbour && ./segment $seed $((seed * 40))"
	is "seed $seed: run ends as the program does" $? 0
	is "seed $seed: the profile opens, and the neighbour's calls are right" "$(figure p once .calls)" 1
	"$PERCALL" top -b -d 0.1 -o p "${mode[@]}" -- ./segment "$seed" 600 >out
	is "seed $seed: top reads during the scribbling" "$?:$(query p .format)" 0:1
done
