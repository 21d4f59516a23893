#!/bin/bash
# SPDX-License-Identifier: MIT
# The last commit, cloned by an ordinary user on a Debian that has only make, git and sudo: no step
# and no package may be missing. FRESH_RELEASES picks Debian 12 or 13, and FRESH_TESTS the tests to
# run there; by default, all.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/install/root.sh
. "$ROOT/tests/install/root.sh"

# clone_into_root RELEASE
clone_into_root() {
	local folder
	make_root "$1"
	must quietly as_root 'apt-get update'
	add_packages make git sudo
	must as_root 'rm -r /var/lib/apt/lists/*; echo "user ALL=NOPASSWD: ALL" >/etc/sudoers.d/user'
	must git clone -q --no-hardlinks "$ROOT" root/home/user/percall

	# The emulator takes long to build, and npm may need settings that only this machine has.
	mkdir -p root/home/user/.cache/percall/vm
	for folder in "$CACHE"/vm/qemu-*/ "$CACHE"/npm/; do
		[ ! -d "$folder" ] || cp -a "$folder" "root/home/user/.cache/percall/${folder#"$CACHE"/}"
	done
	must as_root 'chown -R user: /home/user'
}

for release in ${FRESH_RELEASES:-12 13}; do
	clone_into_root "$release"
	check "Debian $release: make demo, with no warning" quietly as_user 'cd percall && make demo WERROR=1'
	like "Debian $release: it shows a profile" "$(<log)" duk_
	[ "$(uname -m)" != x86_64 ] ||
		like "Debian $release: of an ordinary build" "$(<log)" 'percall run [^[:cntrl:]]*/demo/duk '
	check "Debian $release: make deps" quietly as_user 'cd percall && make deps'
	as_user "cd percall && make test T='${FRESH_TESTS:-}'" 2>&1 | tee log | sed -u 's/^/# /'
	like "Debian $release: make test" "$(tail -n 1 log)" '^[1-9][0-9]* passed, 0 failed'
done
