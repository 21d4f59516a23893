#!/bin/bash
# SPDX-License-Identifier: MIT
# Files without section headers read as they do with them.
# shellcheck source=tests/symbols/common.sh
. "$(dirname "$0")/common.sh"

# behead FROM TO: clears e_shoff, e_shnum and e_shstrndx, as sstrip does.
behead() {
	cp "$1" "$2"
	dd if=/dev/zero of="$2" bs=1 seek=40 count=8 conv=notrunc status=none
	dd if=/dev/zero of="$2" bs=1 seek=60 count=4 conv=notrunc status=none
}

# The bounds and names of functions, and the places and names of stubs.
outline() { dump "$1" | awk -F'\t' '$4 != "[plt]" && $3 < 8 { print $1, $3 == 4 ? "" : $2, $4 }'; }

for way in bfd "bfd -no-pie -Wl,-z,noseparate-code" "bfd -fcf-protection -Wl,-z,ibtplt,-z,now" \
	"bfd -Wl,--hash-style=sysv,-z,pack-relative-relocs" gold lld mold; do
	# shellcheck disable=SC2086 # several options
	must /usr/bin/gcc -O2 -s -rdynamic -fuse-ld=$way -o whole "$HERE/programs/plain.c"
	behead whole bare
	is "$way: the same functions and stubs" "$(outline bare)" "$(outline whole)"
	"$PERCALL" run -q -o p -- ./bare >output
	is "$way: the same output under probes" "$? $(cat output)" "0 $(./whole)"
	"$PERCALL" run -q -o q -- ./whole >output
	is "$way: the same calls are counted" "$(figure p work .calls) $(callers p getppid)" "500 $(callers q getppid)"
done

must gcc -O2 -g -Wl,--build-id -o whole "$HERE/programs/plain.c"
behead whole bare
must "$PERCALL" run -q --mode sample -o p -- ./bare >output
is "a function with no name is sampled as one" "$(hottest p)" "$(printf 'bare+0x%x' "0x$(field whole '^work$' 1)")"
is "the build-id is found" "$(query p '.modules[] | select(.name == "bare") | .build_id')" \
	"$(readelf -n whole | awk '/Build ID/ { print $3 }')"

libc=$(ldd whole | awk '$1 == "libc.so.6" { print $3 }')
behead "$libc" libc.so
is "and with it the debug file" "$(outline libc.so | grep -v @plt)" "$(outline "$libc" | grep -v @plt)"

statuses=$(for size in 64 100 700 1000 4200 8300 11800 12000; do
	head -c "$size" bare >short
	dump short >/dev/null 2>&1
	echo $?
done | sort -u | xargs)
like "a file that is cut short does no harm" "$statuses" '^(0|2|0 2)$'
