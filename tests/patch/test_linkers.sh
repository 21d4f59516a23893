#!/bin/bash
# SPDX-License-Identifier: MIT
# Whatever the linker and its options, stubs are no functions, and calls through them count.
# shellcheck source=tests/patch/common.sh
. "$(dirname "$0")/common.sh"

must gcc -O2 -shared -fPIC -DLIBRARY -o liblinked.so "$PROGRAMS/linked.c"
must gcc -O2 -c -D_GNU_SOURCE -fpie -fcf-protection -o pie.o "$PROGRAMS/linked.c"
must gcc -O2 -c -D_GNU_SOURCE -fno-pie -o fixed.o "$PROGRAMS/linked.c"
must gcc -O2 -c -D_GNU_SOURCE -fpie -fno-plt -o no-plt.o "$PROGRAMS/linked.c"
link() { must gcc -o linked "$@" -L. -llinked "-Wl,-rpath,$PWD"; }

while read -r -a options; do
	name=${options[*]}
	link "${options[@]}"
	profile "$name" -- ./linked
	is "$name: counts" "$(calls strverscmp strspn printf in_library pointed_at chosen)" \
		"100 100 1 200 100 100"
	is "$name: no stub has a row" "$(grep -ci '[$@[]plt\|LINKAGE_TABLE' p.json)" 0
	is "$name: callers" \
		"$(called_by strverscmp), $(called_by in_library), $(called_by pointed_at), $(calls '[jump to unprobed code]')" \
		"jumps_to_libc:100, jumps_to_library:100 work:100, jumps_by_pointer:100, none"

	must strip linked
	profile "$name, stripped" -- ./linked
	is "$name, stripped: the same calls" \
		"$(calls strverscmp strspn printf) $(jq -c '[.functions[] | select(.calls > 9) | .calls] | sort' p.json)" \
		"100 100 1 [100,100,100,100,100,100,100,200]"
done <<-EOF
	-fuse-ld=bfd pie.o -Wl,-z,lazy
	-fuse-ld=bfd pie.o -Wl,-z,lazy,-z,ibtplt
	-fuse-ld=bfd fixed.o -no-pie -Wl,-z,now
	-fuse-ld=gold pie.o -Wl,-z,lazy
	-fuse-ld=gold fixed.o -no-pie -Wl,-z,now
	-fuse-ld=lld pie.o -Wl,-z,lazy
	-fuse-ld=lld fixed.o -no-pie -Wl,-z,lazy,-z,force-ibt
	-fuse-ld=lld pie.o -Wl,-z,lazy,-z,retpolineplt
	-fuse-ld=lld fixed.o -no-pie -Wl,-z,now,-z,retpolineplt
	-fuse-ld=mold pie.o -Wl,-z,lazy
	-fuse-ld=mold pie.o -Wl,-z,now
	-fuse-ld=mold fixed.o -no-pie -Wl,-z,lazy
	-fuse-ld=mold no-plt.o
EOF

# The loader binds the stubs only after the probes are in.
link -fuse-ld=mold fixed.o -no-pie -Wl,-z,lazy
expected=$(./linked)
must mkfifo input
./linked wait <input >output &
linked=$!
exec 3>input
must wait_for 120 grep -q ready output
"$PERCALL" attach -q -p $linked --overhead 0 -o p 3>&- &
has_probes() { [ "$(code_differences $linked linked)" != 0 ]; }
must wait_for 120 has_probes
echo >&3
exec 3>&-
wait
is "attached to what mold linked: the same output" "$(grep -v ready output)" "$expected"
is "attached to what mold linked: counts" "$(callers p strverscmp)" jumps_to_libc:100
