#!/bin/bash
# SPDX-License-Identifier: MIT
# Programs that cannot take a preloaded library work, or run unharmed with a message.
# shellcheck source=tests/session/common.sh
. "$(dirname "$0")/common.sh"

# unharmed NAME MESSAGE [OPTION...] -- COMMAND...
unharmed() {
	local name=$1 regex=$2 options=() out
	shift 2
	while [ "$1" != -- ]; do options+=("$1") && shift; done
	shift
	rm -f p
	out=$(outcome "${AS[@]}" "$PERCALL" run -q -o p "${options[@]}" -- "$@")
	is "$name: as plain" "$(grep -v '^percall: ' <<<"$out")" "$(outcome "${AS[@]}" "$@")"
	like "$name: says why" "$(grep '^percall: ' <<<"$out")" "$regex"
}
hottest() { query p '"\(.mode) \(.functions | max_by(.self.ticks).name)"'; }
AS=()

for flag in -static -static-pie; do
	build plain busy $flag
	unharmed "$flag" "statically linked, so it is sampled" -- ./busy
	is "$flag: is sampled" "$(hottest)" "sample work"
done
unharmed "static, exact" "statically linked.*--mode sample.*nothing was measured" --mode exact -- ./busy
check "static, exact: no empty profile" test ! -e p
unharmed "a static child" "busy is statically linked" -- sh -c ./busy

for flag in -static -static-pie -pie -no-pie; do
	build hooks busy $flag -ffunction-sections -Wl,--gc-sections "$BUILD/libpercall.a" 2>/dev/null
	same_as_plain "libpercall.a, $flag: as plain" sh -c ./busy
	is "libpercall.a, $flag: counts" "$(calls p work)" 1000
done

CC=musl-gcc build plain busy
unharmed musl "uses musl.*sampled" -- ./busy
is "musl: is sampled" "$(hottest)" "sample work"
unharmed "a musl child" "uses musl.*--mode sample" -- sh -c ./busy

must env GOCACHE="$CACHE/go" GO111MODULE=off go build -o deep "$HERE/programs/deep.go"
unharmed Go "is a Go program, so it is sampled" -- ./deep
is "Go: is sampled" "$(hottest)" "sample main.spin"
unharmed "Go, exact" "Go program.*--mode sample" --mode exact -- ./deep

printf '#!/usr/bin/env node\nconsole.log([1, 2].map(n => 2 * n).join())\n' >script
chmod +x script
same_as_plain "Node: as plain" ./script
is "Node: is sampled" "$(query p .mode)" sample
is "Node, with probes: as plain" "$(outcome "$PERCALL" run -q --mode auto -o p ./script)" "$(outcome ./script)"

# The system's gcc, because one of the user's own may have no 32-bit libraries.
[ "$(uname -m)" != x86_64 ] || must env PATH=/usr/bin:/bin gcc -m32 -O2 -o busy "$HERE/programs/busy.c"
if [ -n "$(./busy 2>/dev/null)" ]; then
	unharmed "32-bit" "32-bit.*nothing was measured" -- ./busy
	unharmed "a 32-bit child" "32-bit" -- sh -c ./busy
else
	skip "32-bit" "this machine does not run 32-bit programs"
fi

for way in "${WAYS[@]}"; do
	for sanitizer in address thread; do
		build "$way" spawn -fsanitize=$sanitizer
		# Older sanitizers do not start under a kernel that randomises more address bits.
		if ! setarch -R ./spawn fork >/dev/null 2>&1; then
			skip "$way, $sanitizer sanitizer" "it does not start on this machine"
			continue
		fi
		same_as_plain "$way, $sanitizer sanitizer: as plain" setarch -R ./spawn posix_spawn
		is "$way, $sanitizer sanitizer: counts" "$(calls p in_parent) $(calls p in_child)" "120 30"
	done
done

build hooks ends
same_as_plain "the loader, started by hand" "$(ldd ./ends | grep -o '/[^ ]*ld-linux[^ ]*' | tail -n 1)" ./ends
is "the loader, started by hand: counts" "$(calls p work)" 1000

if is_root && ! findmnt -no OPTIONS -T . | grep -q nosuid; then
	build hooks busy
	copy_percall public
	PERCALL=$SCRATCH/public/percall AS=("${AS_NOBODY[@]}")
	chown 65533:65533 busy
	for mode in 4755 2755; do
		chmod $mode busy
		unharmed "mode $mode" "setuid or setgid.*nothing was measured" -- ./busy
		check "mode $mode: no empty profile" test ! -e p
	done
	unharmed "a setgid child" "setuid or setgid" -- sh -c ./busy
	chmod 711 busy
	unharmed "an unreadable program" "run but not read" -- ./busy

	chmod 700 public
	AS=()
	unharmed "a child whose user cannot read percall" "no access to percall's libraries" -- \
		"${AS_NOBODY[@]}" sh -c 'sh -c ./ends'
else
	skip "setuid programs" "needs root, and a folder without nosuid"
fi

echo 'int in_library;' | must gcc -fsanitize=thread -shared -fPIC -xc - -o libchecked.so
build "${WAYS[-1]}" spawn -Wl,--no-as-needed ./libchecked.so
if setarch -R ./spawn fork >/dev/null 2>&1; then
	same_as_plain "a library brings ThreadSanitizer in: as plain" setarch -R ./spawn fork
else
	skip "a library brings ThreadSanitizer in" "it does not start on this machine"
fi
