#!/bin/bash
# SPDX-License-Identifier: MIT
# Identical functions that a linker has folded into one keep all their names.
# shellcheck source=tests/symbols/common.sh
. "$(dirname "$0")/common.sh"

ALL='audit | count_stock | shop::sum_prices'
calls() { "$PERCALL" run -q -o p "$@" -- ./folded 2>messages && figure p "$ALL" .calls; }
sampled() { "$PERCALL" run -q --mode sample -o p "$@" -- ./folded && hottest p; }

must clang++ -O2 -ffunction-sections -c "$HERE/programs/folded.cc"
for linker in gold mold lld; do
	must clang++ -fuse-ld=$linker -Wl,--icf=all -o folded folded.o
	is "$linker: the row has every name" "$(calls)" 500
done
is "aliases and a constructor's variants add no names" \
	"$(query p '[.functions[].name | select(test("Cart|open"))] | sort | join(", ")')" "open_shop, shop::Cart::Cart"
for name in audit sum_prices 'shop::sum*'; do
	like "--focus $name" "$("$PERCALL" report --focus "$name" p)" 'shop::sum_prices'
done
is "--only takes any one of the names" "$(calls --only shop::sum_prices) $(cat messages)" "500 "
is "and so does --skip" "$(calls --skip 'shop::sum*')$(figure p main .calls)" 1
is "samples have the names too" "$(sampled)" "$ALL"
is "where --only works" "$(sampled --only shop::sum_prices)" "$ALL"
is "and --skip" "$(sampled --skip shop::sum_prices)" main

libc=$(ldd folded | awk '$1 == "libc.so.6" { print $3 }')
is "libc's aliases stay out of its names" \
	"$(dump "$libc" | cut -f 5 | grep -xE 'malloc|free|puts|write|fopen|strtol|glob' | sort -u | wc -l)" 7
