#!/bin/bash
# SPDX-License-Identifier: MIT
# Debian's udev and sysusers, in a guest, give /dev/percall to the group and to nobody else.
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/../install/common.sh"

must run_make install-dkms DESTDIR="$PWD/stage"
tools=$(unpacked udev libkmod2 systemd-standalone-sysusers) || must false
install /dev/stdin guest <<'END'
#!/bin/sh
load() { insmod /percall.ko "$@" && udevadm settle && stat -c '%U:%G %a' /dev/percall; }
opens() { su "$1" -c 'true </dev/percall' 2>/dev/null && echo "$1 may" || echo "$1 may not"; }

mkdir /run
systemd-sysusers 2>/dev/null
systemd-udevd --daemon 2>/dev/null
load
systemd-sysusers --inline 'u member 1000 - /tmp /bin/sh' 'm member percall' 2>/dev/null
opens member && opens nobody
rmmod percall && udevadm settle
load all_users=1 && opens nobody
END

mapfile -t seen < <(LD_LIBRARY_PATH=$tools/usr/lib/x86_64-linux-gnu "$ROOT/tests/vm/run" --no-module \
	--file "$tools/usr/lib/x86_64-linux-gnu/libkmod.so.2:/lib/libkmod.so.2" \
	--file "$tools/bin/udevadm:/bin/udevadm" --file "$tools/bin/udevadm:/bin/systemd-udevd" \
	--file "$tools/bin/systemd-sysusers:/bin/systemd-sysusers" --file stage/usr/lib:/usr/lib ./guest)
is "the device has its group and mode" "${seen[0]:-}" 'root:percall 660'
is "a member opens it, and another user does not" "${seen[*]:1:2}" 'member may nobody may not'
is "all_users=1 survives the rule" "${seen[*]:3}" 'root:percall 666 nobody may'
