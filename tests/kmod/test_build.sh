#!/bin/bash
# SPDX-License-Identifier: MIT
# The ways in which a user builds the module.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

unset MAKEFLAGS MAKELEVEL
must "$ROOT/tests/vm/get-kernel" x86_64 6.12 >kernel
headers=$(cat kernel)/build
# Installed headers bring pahole with them; unpacked ones do not.
make=(make -s -j2 CONFIG_DEBUG_INFO_BTF_MODULES=)
mkdir tree
cp -r "$ROOT"/{Kbuild,Makefile,kmod,mk,packaging} tree/

like "missing headers are named" "$("${make[@]}" -C tree kmod KERNEL_DIR=/absent 2>&1)" \
	'No kernel headers in /absent. Install linux-headers-'
must "${make[@]}" -C tree kmod KERNEL_DIR="$headers"
printf '#!/bin/sh\ninsmod /mine.ko all_users=1 && stat -c %%A /dev/percall\n' >load
chmod +x load
is "make kmod gives a module that loads" \
	"$("$ROOT/tests/vm/run" --kernel 6.12 --no-module --file tree/percall.ko:/mine.ko load)" \
	crw-rw-rw-

must "${make[@]}" -C tree install-dkms DESTDIR="$PWD/root"
source=$(echo "$PWD"/root/usr/src/percall-*)
# shellcheck source=/dev/null
. "$source/dkms.conf"
is "DKMS finds the sources under their name and version" "${source##*/}" \
	"$PACKAGE_NAME-$PACKAGE_VERSION"
must "${make[@]}" -C "$headers" M="$source"
check "and they build as DKMS builds them" test -s "$source/${BUILT_MODULE_NAME[0]}.ko"
is "for 6.1 and later only" \
	"$(printf '%s\n' 5.15.0 6.0.9 6.1.0-60-amd64 6.12.1 7.2 10.0 | grep -E "$BUILD_EXCLUSIVE_KERNEL" | xargs)" \
	"6.1.0-60-amd64 6.12.1 7.2 10.0"
