#!/bin/bash
# SPDX-License-Identifier: MIT
# The last commit, cloned by an ordinary user on a Debian 12 that has only make, git and sudo:
# no step and no package may be missing. FRESH_TESTS picks the tests to run there; by default, all.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/install/root.sh
. "$ROOT/tests/install/root.sh"

make_root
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

check "make demo" quietly as_user 'cd percall && make demo'
like "it shows a profile" "$(<log)" duk_
check "make deps" quietly as_user 'cd percall && make deps'
as_user "cd percall && make test T='${FRESH_TESTS:-}'" 2>&1 | tee log | sed -u 's/^/# /'
like "make test" "$(tail -n 1 log)" '^[1-9][0-9]* passed, 0 failed'
