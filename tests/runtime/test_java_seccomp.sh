#!/bin/bash
# SPDX-License-Identifier: MIT
# A JVM that makes percall's system calls fatal to itself after attach lives on.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/runtime/common.sh
. "$ROOT/tests/runtime/common.sh"

if [ "$(uname -m)" != x86_64 ]; then
	skip "a filter after attach" "only x86-64 code is patched"
	exit 0
fi

ulimit -c 0
mkfifo pipe
java Confined "$PROGRAMS/libconfine.so" <pipe >output 2>&1 &
jvm=$!
exec 3>pipe
must wait_for 60 grep -qs ready output

libc_code() {
	local range
	range=$(awk '$2 == "r-xp" && /libc\.so/ { print $1 }' "/proc/$jvm/maps")
	dd if="/proc/$jvm/mem" iflag=skip_bytes,count_bytes skip=$((0x${range%-*})) \
		count=$((0x${range#*-} - 0x${range%-*})) bs=64K status=none | cksum
}
attach() {
	: >messages
	"$PERCALL" attach -p "$jvm" -o p 2>messages &
	tool=$!
	must wait_for 60 grep -q Ctrl-C messages
}

before=$(libc_code)
attach
check "libc has its hooks while percall is attached" test "$(libc_code)" != "$before"
kill -TERM "$tool" && wait "$tool"
is "and is as it was afterwards" "$(libc_code)" "$before"

attach
echo >&3
wait "$jvm"
is "the JVM survives its filter" "$? $(xargs <output)" "0 ready done"
wait "$tool"
like "a note says what is missing" "$(query p '.notes[]')" seccomp
