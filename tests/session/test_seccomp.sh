#!/bin/bash
# SPDX-License-Identifier: MIT
# A program that makes percall's system calls fatal to itself lives on.
# shellcheck source=tests/session/common.sh
. "$(dirname "$0")/common.sh"

build "${WAYS[-1]}" sandbox
touch go
for options in '' '--source clock' '--mode sample --source clock'; do
	# shellcheck disable=SC2086
	is "run $options: as plain" "$(outcome "$PERCALL" run -q -o p $options -- ./sandbox prctl | grep -v ^percall: | xargs)" \
		"ready done status 0"
	like "run $options: a note says what is missing" "$(query p '.notes[]')" seccomp
done

if ! may_attach; then
	skip "attaching" "needs x86-64, and root or kernel.yama.ptrace_scope=0"
	exit
fi

# start HOW OPTION...: returns once it is being measured.
start() {
	rm -f go out err p
	./sandbox "$1" >out &
	target=$!
	must wait_for 60 grep -qs ready out
	"$PERCALL" attach -p $target -o p "${@:2}" 2>err &
	must wait_for 60 grep -qs Ctrl-C err
}

# finish NAME
finish() {
	touch go
	wait $target
	is "$1" "$? $(xargs <out)" "0 ready done"
	wait
}

for how in prctl seccomp; do
	start $how
	finish "a filter by $how() while attached"
	like "$how(): a note says what is missing" "$(query p '.notes[]')" seccomp
done
start prctl --source clock
finish "with the clock as source"

build plain confine
build plain steady
rm out
./confine memfd ./steady >out &
must wait_for 60 grep -qs ready out
like "timer signals are not started under such a filter" \
	"$(outcome "$PERCALL" attach -p $! --mode sample --source clock --for 1)" "seccomp.*only perf.*status 2"
touch stop
check "and the process lives on" wait $!
