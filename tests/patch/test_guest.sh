#!/bin/bash
# SPDX-License-Identifier: MIT
# An ordinary user runs and attaches on Linux 7.3, which lets only a tracer write to code.
# shellcheck source=tests/patch/puppet.sh
. "$(dirname "$0")/puppet.sh"

# boot FOLDER WHAT: leaves the results of programs/guest.sh there.
boot() {
	must mkdir "$1"
	must "$ROOT/tests/vm/run" --kernel 7.3 --with-percall --no-module --no-pmu \
		--file "$(command -v strace):/bin/strace" --file puppet:/tmp/puppet \
		--file deny_exec:/tmp/deny_exec --file one.so:/tmp/one.so --file /bin/dash:/tmp/dash \
		"$PROGRAMS/guest.sh" "$2" >"$1.tar"
	must tar xf "$1.tar" -C "$1"
}

# outcome CASE FUNCTION...: what it printed, and the counts.
outcome() { echo "$(xargs <"$1.log"), $(counts "$1.p" "${@:2}")"; }

probes_get_in() {
	local case
	for case in tree zombie undumpable traced mdwe; do
		is "$1: run, $case" "$(outcome "$1/$case" work one_work)" "done status 0, 20 31"
	done
	like "$1: a budget takes probes out" "$(outcome "$1/budget" hot)" '^done status 0, [0-9]{1,6}\+$'
	for case in attach attach-zombie; do
		is "$1: $case, and detach" "$(outcome "$1/$case" work)" "done status 0, 20"
	done
}

boot default all
probes_get_in default
VM_KERNEL_OPTIONS=proc_mem.force_override=never boot never some
probes_get_in never

cd default || exit 1
like "with another tracer and no writable code either, run samples" \
	"$(query traced-mdwe.p .mode) $(<traced-mdwe.log)" \
	"^sample .*has one already.*proc_mem.force_override=always.*done.status 0$"
for scope in 2 3; do
	like "Yama $scope: run says why it samples" "$(<yama$scope.log)" \
		"only sampled.*ptrace_scope is $scope.*done.status 0$"
	is "Yama $scope: and finds the hot function" "$(figure yama$scope.p hot '.samples > 0')" true
	like "Yama $scope: with --mode auto it names the cause" "$(<yama$scope-auto.log)" \
		"no probes.*ptrace_scope is $scope"
	is "Yama $scope: run does not advise run" "$(cat yama$scope*.log | grep -c 'percall run')" 0
done
for scope in 1 2 3; do
	like "Yama $scope: attach samples, and says why" \
		"$(query attach-yama$scope.p .mode) $(notes attach-yama$scope.p) $(<attach-yama$scope.log)" \
		"^sample .*only sampled.*ptrace_scope is $scope.*done.status 0$"
done
