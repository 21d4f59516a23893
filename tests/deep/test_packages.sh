#!/bin/bash
# SPDX-License-Identifier: MIT
# The Debian packages, in a fresh root. DEBS names a folder of packages that are already built.
# shellcheck source=tests/install/common.sh
. "$(dirname "$0")/../install/common.sh"
# shellcheck source=tests/install/root.sh
. "$ROOT/tests/install/root.sh"

[ -n "${DEBS:-}" ] || must quietly run_make deb
debs=${DEBS:-$BUILD/deb}
is "lintian has no error or warning" \
	"$(lintian --allow-root --fail-on error,warning "$debs"/*.changes 2>&1; echo "status $?")" 'status 0'

make_root 12
must quietly as_root 'apt-get update'
mkdir root/debs
cp "$debs"/*.deb root/debs/
cp "$ROOT"/tests/install/programs/* root/home/user/

# calls FUNCTION COMMAND
calls() {
	as_user "rm -f percall.out; percall run -q -- $2 >/dev/null && percall report --format json" |
		jq ".functions[] | select(.name == \"$1\") | .calls"
}

# First with nothing but what the command depends on, not even a compiler.
add_packages /debs/{percall,libpercall0}_*.deb
must gcc -O2 -o root/home/user/plain "$ROOT/tests/install/programs/plain.c"
is "an ordinary user profiles an unchanged program" "$(calls work ./plain)" 1000
like "and samples one" "$(as_user 'percall run --mode sample -- sh -c "head -c 300M /dev/zero | md5sum" 2>&1')" md5sum
like "and watches one" "$(as_user 'percall top -b -- ./plain')" ' work'
like "and attaches to one" "$(as_user 'md5sum /dev/zero & sleep 1; percall attach -p $! --for 1 2>&1; echo status $?; kill $!')" 'status 0$'
check "doctor is content" quietly as_user 'percall doctor'

add_packages /debs/{libpercall-dev,percall-agents}_*.deb gcc pkgconf mono-runtime
# shellcheck disable=SC2016 # for the user's shell
must as_user 'flags=$(pkg-config --cflags --libs percall)
	gcc -O2 -o user user.c $flags && gcc -O2 -static -o static user.c $flags 2>/dev/null'
is "macros, with the packaged headers" "$(calls step ./user)" 1000
must mcs -out:root/home/user/plain.exe "$ROOT/tests/install/programs/Plain.cs"
is "the agent for Mono" "$(calls Plain.Work 'mono plain.exe')" 1000
add_packages openjdk-17-jre-headless
must javac -d root/home/user "$ROOT/tests/install/programs/Plain.java"
is "the agent for HotSpot" "$(calls Plain.work 'java Plain')" 1000

declare -A releases
for kernel in 6.1 6.12; do
	headers=$(readlink "$("$ROOT/tests/vm/get-kernel" x86_64 $kernel)/build")
	releases[$kernel]=${headers##*/linux-headers-}
done
add_packages "${releases[@]/#/linux-headers-}" systemd-standalone-sysusers
add_packages /debs/percall-dkms_*.deb
like "the module's group is there" "$(as_root 'getent group percall')" '^percall:'
check "and its udev rule" grep -q 'GROUP="percall"' root/lib/udev/rules.d/60-percall.rules
install /dev/stdin guest <<<$'#!/bin/sh\ninsmod /dkms.ko && ls /sys/class/misc/percall/dev && /static'
for kernel in 6.1 6.12; do
	release=${releases[$kernel]}
	like "$kernel: DKMS has built the module" "$(as_root "dkms status -k $release")" '^percall/.*: installed'
	rm -f dkms.ko
	xz -dcf "root/usr/lib/modules/$release"/updates/dkms/percall.ko* >dkms.ko
	is "$kernel: it loads, and a program reads from it" \
		"$("$ROOT/tests/vm/run" --kernel $kernel --no-module --file dkms.ko:/dkms.ko \
			--file root/home/user/static:/static ./guest | xargs)" '/sys/class/misc/percall/dev module'
done

must quietly as_root 'apt-get purge -y percall percall-agents percall-dkms libpercall0 libpercall-dev'
is "purging leaves nothing" "$(find root/{usr,etc,var/lib/dkms} -iname '*percall*' ! -name '*hypercall*')" ''
