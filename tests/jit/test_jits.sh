#!/bin/bash
# SPDX-License-Identifier: MIT
# Generated code is named by a jitdump, a perf map, percall.h and OProfile's interface.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/sample/stacks.sh
. "$HERE/../sample/stacks.sh"

on_one_cpu
must gcc -O2 -D_GNU_SOURCE -I"$ROOT" -o tiny_jit "$HERE/programs/tiny_jit.c" "${WITH_PERCALL[@]}" -l:libopagent.so.1
ENTER='^_start;.*;main;enter;'

run() {
	local pid
	pid=$("$PERCALL" run -q --mode sample --source "$source" -o p -- ./tiny_jit "$1")
	rm -f "/tmp/perf-$pid.map"
}

jits() {
	source=$1
	for way in api opagent dump map; do
		run $way
		between "$source, $way: whole stacks through generated code" "$(share p "${ENTER}outer;first \\(int, a b\\)" ';enter')" 15 55
		between "$source, $way: code that replaces it" "$(share p "${ENTER}outer;second" ';enter')" 15 55
		between "$source, $way: code that has moved" "$(share p "${ENTER}mover;second" ';enter')" 15 55
		case $way in
		api | opagent) is "$source, $way: with its source" "$(figure p outer '"\(.file):\(.line)"')" app.toy:42 ;;&
		map) like "$source, map: a bad line is counted" "$(query p '.notes[]')" 'were left out: 1\.' ;;
		*) all_match "$source, $way: no stack mixes old code with new" p ';outer;(first|second)|;mover;second' ';(outer|mover);(first|second)' ;;
		esac
	done
	run map-late
	between "$source: a map that is written at exit" "$(share p "${ENTER}(outer|mover);" ';enter')" 85 100
	run none
	between "$source: code with no names" "$(share p '\[generated code\]')" 80 100
	like "$source: gets a note" "$(query p '.notes[]')" 'Some generated code has no name'

	for way in api map; do
		./tiny_jit $way wait >pid &
		wait_for 30 test -s pid
		must "$PERCALL" attach -q --mode sample --source "$source" -p $! --for 1 -o p
		between "$source, $way: names from before an attach" "$(share p "${ENTER}outer;first")" 80 100
		stop $!
		rm -f "/tmp/perf-$!.map" pid
	done
}
each_source jits

is "libopagent exports OProfile's interface and no more" \
	"$(nm -D --defined-only "$BUILD/libopagent.so.1" | awk '$2 == "T" { print $3 }' | sed 's/@@OPAGENT_1.0$//' | xargs)" \
	"op_close_agent op_major_version op_minor_version op_open_agent op_unload_native_code op_write_debug_line_info op_write_native_code"
