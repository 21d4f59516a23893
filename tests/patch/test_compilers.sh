#!/bin/bash
# SPDX-License-Identifier: MIT
# Whatever the compiler, the language and the options, the counts are the same.
# shellcheck source=tests/patch/common.sh
. "$(dirname "$0")/common.sh"

# Debian 12's clang and Debian 13's spell this option differently.
no_xray_runtime=-fno-xray-link-deps
clang $no_xray_runtime -E - </dev/null &>/dev/null || no_xray_runtime=-fnoxray-link-deps

while read -r -a build; do
	name=${build[*]}
	must "${build[@]}" -o shapes "$PROGRAMS/shapes.c"
	profile "$name" -- ./shapes
	is "$name: counts" \
		"$(calls main rarely complain leaf choose interpret through_pointer pointed_at release strdup free)" \
		"1 1000 10 145 1000 1000 1000 1000 1000 1000 1000"
	is "$name: callers" "$(called_by leaf), $(called_by pointed_at), $(called_by free)" \
		"choose:125 rarely:20, through_pointer:1000, release:1000"
	# One byte with no padding after it has no room for a jump.
	[[ $name == *-Os* ]] || is "$name: nothing skipped" "$(calls empty) $(jq -c .skipped p.json)" "1000 []"
done <<-EOF
	gcc -O0
	gcc -O2
	gcc -Os
	gcc -O2 -fno-pie -no-pie
	gcc -O2 -fno-plt -Wl,-z,now,-z,pack-relative-relocs
	gcc -O2 -fcf-protection=full -Wl,-z,ibtplt
	gcc -O2 -fcf-protection=full -fpatchable-function-entry=5
	gcc -O2 -fpatchable-function-entry=7,2 -fno-asynchronous-unwind-tables
	gcc -O2 -pg
	gcc -O2 -pg -mfentry -fno-pie -no-pie
	clang -O0
	clang -O2 -fuse-ld=lld
	clang -Os -fno-pie -no-pie
	clang -O2 -fcf-protection=full -fxray-instrument -fxray-instruction-threshold=1 -fno-xray-function-index $no_xray_runtime
EOF

for compiler in g++ clang++; do
	must $compiler -O2 -o shapes "$PROGRAMS/shapes.cc"
	profile $compiler -- ./shapes
	is "$compiler: counts" "$(calls 'shop::buy<int>' shop::Guard::~Guard 'operator new' __cxa_throw)" \
		"100 100 100 10"
	is "$compiler: calls after a catch are main's" "$(called_by 'shop::buy<int>')" main:100
done

must gfortran -O2 -fno-inline -o shapes "$PROGRAMS/shapes.f90"
profile Fortran -- ./shapes
is "Fortran: counts" "$(calls series::term sin _gfortran_st_write)" "500 500 1"

must rustc -O -o shapes "$PROGRAMS/shapes.rs"
profile Rust -- ./shapes
is "Rust: counts" "$(calls shapes::step)" 200

must gcc -O2 -o shapes "$PROGRAMS/shapes.c"
like "gcc has split a function" "$(nm shapes)" 'rarely\.cold'
profile "a split function" --mode exact -- ./shapes
is "its fragment is no function" "$(grep -c 'rarely.cold' p.json) $(called_by complain)" "0 rarely:10"

named=$(jq -c '[.functions[] | select(.calls > 1) | .calls] | sort' p.json)
offset=$(nm shapes | sed -n 's/^0*\(.*\) t rarely$/\1/p')
must objcopy --only-keep-debug shapes shapes.debug
must strip -o stripped shapes
profile stripped -- ./stripped
is "stripped: the same counts" "$(jq -c '[.functions[] | select(.calls > 1) | .calls] | sort' p.json)" "$named"
is "stripped: named by offset" "$(calls "stripped+0x$offset")" 1000
like "stripped: says so" "$(jq -r '.notes[]' p.json)" 'is stripped.*debug file'
must objcopy --add-gnu-debuglink=shapes.debug stripped linked
profile debuglink -- ./linked
is "debuglink: names" "$(calls rarely complain)" "1000 10"

must gcc -O2 -s -fno-asynchronous-unwind-tables -o bare "$PROGRAMS/shapes.c"
like "with nothing to go by, it says so" "$("$PERCALL" run -q -o p -- ./bare 2>&1)" \
	'bare has no probes, because it has neither symbols nor unwind tables'
