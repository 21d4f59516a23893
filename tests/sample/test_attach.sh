#!/bin/bash
# SPDX-License-Identifier: MIT
# Sampling a process that is already running.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/sample/stacks.sh
. "$HERE/stacks.sh"

build server

# start_tool SOURCE PID: returns once it is sampling, and sets $tool.
start_tool() {
	: >messages
	"$PERCALL" attach --mode sample --source "$1" -p "$2" -o p 2>messages &
	tool=$!
	must wait_for 60 grep -q Ctrl-C messages
}

attach() {
	local source=$1 server tool
	: >log
	./server >log &
	server=$!
	wait_for 30 grep -q ready log

	must "$PERCALL" attach -q --blocked --source "$source" -p "$server" --for 1.5 -o p
	between "$source: a thread that was running has whole stacks" "$(share p '^[^[].*;early')" 85 100
	between "$source: one that was asleep all along has its blocked time" \
		"$(figure p wait_for_order '.off_cpu_ns / 1e9')" 0.5 10
	is "$source: under its caller" "$(callers p wait_for_order)" main:null

	start_tool "$source" "$server"
	kill -USR1 "$server"
	wait_for 60 grep -q 'late done' log
	kill -TERM "$tool"
	wait "$tool"
	all_match "$source: attaching again finds a thread that starts later" p '^[^[].*;late' ';late(;|$)'

	start_tool "$source" "$server"
	stop "$tool"
	: >log
	kill -USR1 "$server"
	check "$source: the process outlives a tool that is killed" wait_for 60 grep -q 'late done' log

	like "$source: top shows it live" \
		"$("$PERCALL" top -b -n 1 -d 1 --mode sample --source "$source" -p "$server")" ' spin'
	is "$source: no descriptor of a ring is left in it" "$(find "/proc/$server/fd" -lname '*percall-samples*')" ""
	stop "$server"
}
each_source attach

# The program's path means nothing outside its own mount namespace, and its ids differ inside.
contained() {
	local outer pid
	mkdir -p hidden
	: >log
	unshare --pid --fork --kill-child --mount-proc \
		sh -c 'mount -t tmpfs none hidden && cp server hidden/ && exec hidden/server' >log &
	outer=$!
	wait_for 30 grep -q ready log
	pid=$(pgrep -P "$outer")
	must "$PERCALL" attach -q --mode sample --source "$1" -p "$pid" --for 1.5 -o p
	between "$1: into a container, with its own files" "$(share p '^[^[].*;early')" 80 100
	check "$1: and its threads by their ids outside" test -d "/proc/$pid/task/$(query p '.threads | max_by(.total.ticks) | .tid')"
	stop "$outer"
}
if unshare --pid --fork --mount-proc true 2>/dev/null; then
	each_source contained
else
	skip "containers" "cannot make namespaces"
fi
