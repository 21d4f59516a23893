# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# shellcheck source=tests/lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"

# run_cases ARCH KERNEL 'VM OPTIONS' LEAST ARG...
# Runs the module's cases in one guest, which must meet the needs of at least LEAST of them.
run_cases() {
	local arch=$1 kernel=$2 options=$3 least=$4 guest="$1 $2${3:+ $3}" output status
	shift 4
	# shellcheck disable=SC2086 # a list of options
	output=$("$ROOT/tests/vm/run" --arch "$arch" --kernel "$kernel" $options \
		"${GUEST_PROGRAM:-$BUILD/tests/kmod/cases-$arch}" "$@" 2>&1)
	status=$?
	sed -E "/^(not )?ok - /{ s/_/ /g; s/ - / - $guest: /; }" <<<"$output"
	is "$guest: the guest ends cleanly, with no kernel warning" $status 0
	between "$guest: its cases ran" "$(grep -cE '^(not )?ok - ' <<<"$output")" "$least" 1000
}

# both_kernels ARCH 'VM OPTIONS' LEAST ARG...: side by side.
both_kernels() {
	local kernel
	for kernel in 6.1 6.12; do
		run_cases "$1" $kernel "${@:2}" >"$kernel.tap" &
	done
	wait
	cat 6.1.tap 6.12.tap
}
