# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# shellcheck source=tests/lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"

# check_guest NAME LEAST ARG...
# Passes on the results of "tests/vm/run ARG...". A guest that lacks what it should have would
# leave cases out, so there must be at least LEAST.
check_guest() {
	local guest=$1 least=$2 output status
	output=$("$ROOT/tests/vm/run" "${@:3}" 2>&1)
	status=$?
	sed -E "/^(not )?ok - /{ s/_/ /g; s/ - / - $guest: /; }" <<<"$output"
	is "$guest: the guest ends cleanly, with no kernel warning" $status 0
	between "$guest: its cases ran" "$(grep -cE '^(not )?ok - ' <<<"$output")" "$least" 1000
}

# each_kernel ARCH VM_OPTION LEAST [CASE]...: runs the module's cases on each, side by side.
each_kernel() {
	local kernel
	for kernel in 6.1 6.12 7.3; do
		check_guest "$1 $kernel${2:+ $2}" "$3" --arch "$1" --kernel $kernel ${2:+"$2"} \
			"$BUILD/tests/kmod/cases-$1" "${@:4}" >"$kernel.tap" &
	done
	wait
	cat {6.1,6.12,7.3}.tap
}

# costs_nothing_idle ARCH: in instructions for each context switch. The timer's interrupts fall
# differently in each run, which is worth one or two.
costs_nothing_idle() {
	local unloaded idle others
	must "$ROOT/tests/vm/run" --arch "$1" --kernel 6.12 --cpus 1 \
		"$BUILD/tests/kmod/switch-cost-$1" unloaded idle others >costs
	read -r _ unloaded _ idle _ others < <(xargs <costs)
	between "$1: once its last user has gone, the module adds nothing" $((idle - unloaded)) -2 2
	between "$1: while it has one, other threads pay a little" $((others - unloaded)) 10 100
}
