#!/bin/bash
# SPDX-License-Identifier: MIT
# At least 99% of the functions that callgrind sees run in these C and C++ programs have probes.
# None picks its code by the CPU's features, which valgrind changes.
# shellcheck source=tests/differential/compare.sh
. "$(dirname "$0")/../differential/compare.sh"
# shellcheck source=tests/patch/callgrind.sh
. "$ROOT/tests/patch/callgrind.sh"

# GCC's start-up code has four stubs with no unwind entry, which cannot be found in a stripped file.
# They count against the sum, but would be over 1% of a short run by themselves.
STUBS=4
all_executed=0 all_probed=0

# survey 'LIBRARY...' COMMAND...: of the program's functions, and those of these libraries of it.
survey() {
	local name=${2##*/} files library stubs=$STUBS executed probed
	files=$(realpath "$(type -P "$2")")
	for library in $1; do
		files+=" $(ldd "${files%% *}" | awk -v name="$library" 'index($1, name) == 1 { print $3 }')"
		stubs=$((stubs + STUBS))
	done
	against_callgrind "$files" "${@:2}"
	echo "# $name: $executed functions ran, $probed had probes"
	between "$name: functions that ran" "$executed" 50 100000
	all_executed=$((all_executed + executed)) all_probed=$((all_probed + probed))
	between "$name: 99% have probes, but for the stubs" "$probed" "($executed - $stubs) * 0.99" "$executed" ||
		grep 'no probe' differences | head -20 | sed 's/^/#   /'
}

head -n 300 "$(input text)" >lines
head -n 100 "$(input json)" >records

survey '' bash -c "source $S/work.sh <$(input rounds)"
# shellcheck disable=SC2016 # awk's variables
survey '' gawk '{ seen[$2]++; gsub(/[aeiou]+/, "<&>"); printf "%5d %s\n", seen[$2], $0 }' lines
survey '' git diff --no-index --word-diff lines records
survey 'libjq libonig' jq '.text |= (split(" ") | sort | map(select(test("^[a-c]"))))' records
survey '' lua5.4 -e "io.input('$(input rounds)')" "$S/work.lua"
PYTHONHASHSEED=1 survey '' python3 -m json.tool --json-lines records
echo 'puts [lsort [regexp -all -inline {\w+} [read [open lines]]]]' >words.tcl
survey libtcl tclsh words.tcl
survey libxml2 xmllint --xpath '//b[@id mod 700 = 0]' "$(input xml)"
survey libGraphicsMagick gm convert "$(input ppm)" -resize 30% -sharpen 1 ppm:-

survey '' ld.gold -shared -o deflate.so --whole-archive /usr/lib/x86_64-linux-gnu/libdeflate.a
survey '' gdb -nx -batch -ex 'disassemble main' -ex 'info scope main' "$(input sieve)"
survey libqpdf qpdf --qdf --static-id "$(input pdf)" -

echo "# in all: $all_executed functions ran, $all_probed had probes"
between "99% of them all have probes" $all_probed "$all_executed * 0.99" $all_executed
