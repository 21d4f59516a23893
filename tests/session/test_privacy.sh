#!/bin/bash
# SPDX-License-Identifier: MIT
# A profile is its owner's alone, and holds nothing of the environment.
# shellcheck source=tests/session/common.sh
. "$(dirname "$0")/common.sh"

build hooks ends
build hooks spawn

PASSWORD=swordfish "$PERCALL" run -q -o p -- sh -c './spawn fork; ./spawn popen' >/dev/null
"$PERCALL" report --format json -o report p
check "the report holds the command" grep -q 'spawn popen' report
is "and no variable" "$(grep -c -e swordfish -e PERCALL_LINK -e LD_PRELOAD report)" 0

# shellcheck disable=SC2016
for command in 'cat /proc/self/environ' 'exec cat /proc/self/environ' 'cat /proc/$$/environ; :'; do
	is "/proc shows the program's own environment: $command" \
		"$(env -i A=1 LD_PRELOAD=libm.so.6 "$PERCALL" run -q -o p -- /bin/sh -c "$command" | tr '\0' '|')" \
		"$(env -i A=1 LD_PRELOAD=libm.so.6 /bin/sh -c "$command" | tr '\0' '|')"
done

# Perl, like many servers, lets a long title run on over its environment.
# shellcheck disable=SC2016
env -i PASSWORD=swordfish "$PERCALL" run -q -o p -- perl -e '$0 = "title" x 20; fork ? wait : exit'
is "nor does a process's title bring any" "$(query p . | grep -c -e swordfish -e PERCALL_LINK)" 0

"$PERCALL" run -q -o live -- ./ends wait >out &
tool=$!
must wait_for 60 has_lines out 1
program=$(cat out)

# The address is the tool's own, with another token: the 32 digits after the first 16.
link=$(grep -A 1 'rw-p.*libpercall\.so' "/proc/$program/maps" | while IFS='- ' read -r start end _; do
	dd if="/proc/$program/mem" bs=4096 skip=$((0x$start / 4096)) count=$(((0x$end - 0x$start) / 4096)) status=none
done | grep -ao 'PERCALL_LINK=[0-9a-f]\{56\}[/a-z0-9]*' | head -n 1 | cut -d = -f 2)
is "the program knows the tool's address" ${#link} 80
is "the token is in no list of sockets" "$(grep -c "${link:16:32}" /proc/net/unix)" 0
is "a program with the wrong token runs on" "$(outcome env LD_PRELOAD="$BUILD/libpercall.so.0" \
	PERCALL_LINK="${link:0:16}$(printf '%032d' 0)${link:48}" ./spawn child | tail -n 1)" "status 3"

if is_root; then
	copy_percall public
	like "another user cannot watch" \
		"$(outcome "${AS_NOBODY[@]}" public/percall attach -p "$program" --for 0.1 -o theirs)" \
		"another user.*status 2"
	must wait_for 60 test -e live
	like "nor read what is saved along the way" \
		"$(outcome "${AS_NOBODY[@]}" public/percall report live)" "Permission denied.*status 2"
else
	skip "other users" "needs root"
fi
touch go
wait $tool
is "only the program's own tree is in the profile" "$(calls live in_child) $(calls live later)" "0 500"

if is_root && [ "$(uname -m)" = x86_64 ] && ! findmnt -no OPTIONS -T . | grep -q nosuid; then
	build hooks promote
	must install -o 65533 -m 4755 "$(type -P sleep)" privileged
	setsid public/percall run -q -o p -- "${AS_NOBODY[@]}" ./promote ./privileged 600 >out 2>said &
	tool=$!
	must wait_for 60 grep -q ready out
	deputy=$(pgrep -g $tool -x deputy) # which would continue the tool
	kill -STOP "$deputy" $tool && touch fork
	must wait_for 60 has_lines out 2
	program=$(tail -n 1 out)
	must wait_for 60 eval "grep -qs '^47 ' /proc/$program/task/*/syscall" # recvmsg
	touch exec
	must wait_for 60 grep -q '^Uid:.65534.65533' "/proc/$program/status"
	touch end && kill -CONT "$deputy" $tool
	wait $tool
	like "a request from before a setuid exec gets nothing patched" "$(<said)" \
		"$program is no longer the program"
else
	skip "a request from before a setuid exec" "needs root, x86-64, and a folder without nosuid"
fi

cp p victim
ln -s victim planted
"$PERCALL" run -q -o planted -- ./ends
is "a link at the output's name is not followed" "$(cmp p victim) $(calls planted work)" " 1000"

mkdir decoys
for name in libpercall.so.0 libpercall-preload.so; do
	echo "not a library" >"decoys/$name"
done
is "libraries in the current folder or the search path are not percall's" \
	"$(cd decoys && outcome env LD_LIBRARY_PATH=. "$PERCALL" run -q -o ../p -- ../ends) $(calls p work)" \
	"status 0 1000"
