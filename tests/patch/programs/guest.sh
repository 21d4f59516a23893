#!/bin/sh
# SPDX-License-Identifier: MIT
# The guest's half of test_guest.sh. Each case leaves NAME.p and NAME.log, which go to stdout as an
# archive. With "all", it goes through Yama's scopes too.
yama() { echo "$1" >/proc/sys/kernel/yama/ptrace_scope; }

# run NAME [OPTION...] -- COMMAND...: as an ordinary user, and under $wrapper.
run() {
	name=$1
	shift
	# shellcheck disable=SC2086
	as-user $wrapper percall run -q -o "$name.p" "$@" >"$name.log" 2>&1
	echo "status $?" >>"$name.log"
}

# attach NAME ORDER...: attaches to a puppet that has carried out those, and lets it work.
attach() {
	name=$1
	shift
	rm -f ready go worked
	as-user ./puppet "$@" touch=ready await=go work=20 touch=worked await-restored >"$name.log" 2>&1 &
	target=$!
	until [ -e ready ]; do usleep 10000; done
	as-user percall attach -p $target -o "$name.p" --overhead 0 >/dev/null 2>"$name.err" &
	tool=$!
	while [ -e /proc/$tool/exe ] && ! grep -qs Ctrl-C "$name.err"; do usleep 10000; done
	touch go
	until [ -e worked ] || [ ! -e /proc/$target ]; do usleep 10000; done
	kill -TERM $tool
	wait $tool
	wait $target
	echo "status $?" >>"$name.log"
}

wrapper=
yama 1
run tree -- ./dash -c './puppet work=10 fork work=10 load=./one.so run=30; :'
run zombie -- ./puppet work=20 leave-main load=./one.so run=30
run budget --overhead 10% -- ./puppet hot=5000000
run undumpable -- ./puppet work=20 undumpable load=./one.so run=30
run traced -- /bin/strace -o /dev/null ./puppet work=20 load=./one.so run=30
attach attach traceable
attach attach-zombie traceable leave-main
wrapper='./deny_exec prctl'
run mdwe -- ./puppet work=20 load=./one.so run=30

if [ "$1" = all ]; then
	wrapper='/bin/strace -f -o /dev/null ./deny_exec prctl'
	run traced-mdwe -- ./puppet work=20
	wrapper=
	echo 2 >/proc/sys/kernel/perf_event_paranoid
	attach attach-yama1
	for scope in 2 3; do
		yama $scope
		run "yama$scope" -- ./puppet hot=5000000
		run "yama$scope-auto" --mode auto -- ./puppet work=20
		attach "attach-yama$scope" traceable
	done
fi
tar c ./*.p ./*.log
