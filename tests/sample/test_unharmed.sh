#!/bin/bash
# SPDX-License-Identifier: MIT
# A sampled program behaves as it does alone.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/sample/stacks.sh
. "$HERE/stacks.sh"

on_one_cpu
build hard

# same CASE WHAT OUTPUT [OPTION...]
same() {
	is "$source: $2" \
		"$("$PERCALL" run -q --mode sample --source "$source" -o p "${@:4}" -- ./hard "$1" 2>&1; echo "status $?")" \
		"$3"$'\nstatus 3'
}

cases() {
	source=$1
	same exec "100 execs at 10 kHz" "0 left" -F 10000
	between "$source: the samples from before each exec are kept" \
		"$(figure p before_exec ".total.ticks / $(query p .tick_hz)")" 0.25 4
	same poll "poll is never interrupted" "interrupted 0 times"
	between "$source: beside a thread that is sampled" "$(share p ';busy')" 20 100
	same fork "a fork of 1 GiB finishes" "child gave 7"
	same altstack "a small alternate stack does not overflow" "no overflow"
	between "$source: and the time is sampled" "$(share p ';main')" 10 100
	same cancel "threads can be cancelled" $'cancelled\ncancelled'
	between "$source: and sampling goes on" "$(share p 'main;.*after_cancel')" 40 100
	same signals "the program gets no signal" "0 caught, -1 pending"
	between "$source: and is sampled while it blocks them all" "$(query p '.total.ticks / .tick_hz')" 0.2 4
}
each_source cases
