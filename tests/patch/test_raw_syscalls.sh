#!/bin/bash
# SPDX-License-Identifier: MIT
# A program may set a seccomp filter, or a handler, with a system call instruction of its own.
# shellcheck source=tests/patch/common.sh
. "$(dirname "$0")/common.sh"

source=$PROGRAMS/raw_filter.c

# survives NAME NOTE [OPTION...] -- COMMAND...
survives() {
	local name=$1 note=$2
	shift 2
	is "$name: it lives" "$("$PERCALL" run -q -o p "$@" 2>/dev/null; echo $?)" $'alive\n0'
	like "$name: a note says what is missing" "$(query p '.notes[]')" "$note"
}

must gcc -O2 -no-pie -o raw "$source"
for how in seccomp prctl any branch unnamed data; do
	survives $how seccomp -- ./raw $how
	is "$how: what came before counts" "$(figure p leaf .calls)" 200000
done
survives --only seccomp --only leaf -- ./raw seccomp
survives --skip seccomp --skip set_filter,any_call -- ./raw any
survives "a budget" seccomp --overhead 1% -- ./raw hot

must gcc -O2 -finstrument-functions -o hooked "$source"
survives "built with hooks" seccomp -- ./hooked seccomp
is "built with hooks: no call counts twice" "$(figure p leaf .calls)" 200000

# A library by this name gets no probes.
must gcc -O2 -shared -fPIC -DLIBRARY -Wl,-soname,libquadmath.so.9 -o libquadmath.so.9 "$source"
must gcc -O2 -DUSER -o user "$source" libquadmath.so.9 "-Wl,-rpath,$PWD"
survives "in a support library" seccomp -- ./user any

must gcc -O2 -shared -fPIC -DLIBRARY -DCRAMPED -Wl,-soname,libquadmath.so.9 -o libquadmath.so.9 "$source"
survives "no room for a probe" 'libquadmath.so.9 may set a seccomp filter' -- ./user cramped

must gcc -O2 -shared -fPIC -DLIBRARY -fno-ipa-cp -fno-ipa-sra -Dany_call=FIPS_incore_fingerprint -Wl,-soname,libquadmath.so.9 \
	-o libquadmath.so.9 "$source"
survives "in code that is hashed" 'libquadmath.so.9 may set a seccomp filter' -- ./user seccomp

must gcc -O2 -D_GNU_SOURCE -o handler "$PROGRAMS/raw_handler.c"
is "a handler that is set this way sees the program's own address" \
	"$("$PERCALL" run -q -o p -- ./handler) $(figure p loads .calls)" "7 at 0 1"

must gcc -O2 -fsanitize=address -o sanitized "$PROGRAMS/shapes.c"
profile "a sanitizer's runtime" -- ./sanitized
is "a sanitizer's runtime: counts" "$(calls leaf)" 145

must mkfifo input
./raw any wait <input >output &
raw=$!
exec 3>input
must wait_for 120 grep -qs ready output
"$PERCALL" attach -p $raw --overhead 0 -o p 2>errors >/dev/null 3>&- &
must wait_for 120 grep -qs Ctrl-C errors
echo >&3
wait $raw
is "attached: it lives" "$? $(xargs <output)" "0 ready alive"
wait
