#!/bin/bash
# SPDX-License-Identifier: MIT
# The library and the tools on the emulated PMUs, with the module and with perf.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/counter/common.sh
. "$HERE/common.sh"

if [ "$(uname -m)" != x86_64 ]; then
	skip 'counters in the guest' 'its programs are built on x86-64'
	exit
fi

# furnish ARCH COMPILER BUILD CROWDING: fills the folder that becomes the guest's /work.
furnish() {
	local program
	mkdir -m 755 "$1"
	cp -L "$3"/{percall,libpercall.so.0,libpercall-preload.so} "$1"
	for program in software hardware hello known wander; do
		must "$2" "${COMPILE[@]}" "$HERE/programs/$program.c" "$3/libpercall.a" -lm -o "$1/$program"
	done
	must "$2" "${COMPILE[@]}" -finstrument-functions "$HERE/programs/calls.c" -o "$1/calls"
	echo "$4" >"$1/crowding"
	chmod -R a+rX "$1"
}

# guest ARCH KERNEL PART...
guest() {
	local options=(--arch "$1" --kernel "$2" --file "$1:/work")
	[ "$1" = x86_64 ] || options+=(--file "$arm64/libraries:/usr/lib")
	[ "$3" != hybrid ] || options+=(--hybrid)
	check "$1 $2: the guest ends cleanly" "$ROOT/tests/vm/run" "${options[@]}" "$HERE/guest.sh" "$1 $2" "${@:3}"
}

arm64=$("$HERE/cross-tool") || fail 'cross-building for arm64' || exit
furnish x86_64 gcc "$BUILD" r0c0,r00c0,r000c0,r76,r076,r0076,r00076,r0000c0
furnish arm64 aarch64-linux-gnu-gcc "$arm64" r8,r08,r008,r0008,r00008,r000008,r0000008,r00000008

{
	guest x86_64 6.1 library doctor stat profile turns disturbances
	guest x86_64 6.12 library
	VM_KERNEL_OPTIONS=tsc_early_khz=100000 guest x86_64 6.12 trapped
	guest arm64 6.1 hybrid
} >first 2>&1 &
{
	guest arm64 6.12 library doctor stat profile turns disturbances
	guest arm64 6.1 library
	guest arm64 6.12 hybrid
} >second 2>&1
wait
cat first second
