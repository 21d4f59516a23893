#!/bin/bash
# SPDX-License-Identifier: MIT
# The recorder beside the program's allocator, threads, forks and libraries.
# shellcheck source=tests/record/common.sh
. "$(dirname "$0")/common.sh"

for way in "${MAIN_WAYS[@]}"; do
	build "$way" own_malloc.c -fno-builtin
	same_as_plain "$way own malloc" ./program
	is "$way own malloc: only the program's calls" "$(figure p take .calls)" "$(tail -n 1 out)"
	build "$way" own_malloc.c -fno-builtin "$HERE/programs/many_keys.c"
	same_as_plain "$way own malloc, and many keys" ./program

	for name in first second; do
		build "$way" plugin.c -shared -fPIC -DNAME=$name
		mv program lib$name.so
	done
	build "$way" reload.c
	same_as_plain "$way dlclose" ./program ./libfirst.so ./libsecond.so
	is "$way dlclose: each library has its own rows" \
		"$(query p '[.functions[] | select(.module | test("first|second")) | select(.name | test("entry|first|second")) |
			"\(.name)@\(.module):\(.calls)"] | sort | join(" ")')" \
		"entry@libfirst.so:20 entry@libsecond.so:40 first@libfirst.so:20 second@libsecond.so:40"

	build "$way" forks.c
	same_as_plain "$way fork" ./program
	is "$way fork: nothing is counted twice" \
		"$(figure p main .calls) $(figure p p .calls) $(figure p spawn .calls) $(figure p c .calls)" \
		"1 1000000 2 600"
	is "$way fork: processes are apart" "$(query p '.processes | length')" 3
	like "$way fork: the child goes on inside its parent's calls" "$(paths p)" "main;spawn;c 300"
	between "$way fork: and has its time there" "$(ms spawn .total.ticks)" 48 450

	build "$way" confined.c
	for how in "" syscall; do
		same_as_plain "$way own seccomp filter $how" ./program $how
		is "$way own seccomp filter $how: the calls before it are kept" "$(figure p step .calls)" 1000
		like "$way own seccomp filter $how: it says so" "$(query p '.notes[]')" seccomp
	done

	build "$way" threads.c
	same_as_plain "$way threads" ./program 1000 20
	is "$way threads: every call, destructors too" "$(callers p work)" "destructor:1000 run:100000"
	between "$way threads: those that ended fold" "$(query p '.threads | length')" 100 200
	is "$way threads: and all are there" "$(query p '[.threads[] | 1 + .folded] | add')" 1001
	build "$way" threads.c "$HERE/programs/many_keys.c"
	record -- ./program 1000 20
	is "$way threads that end unannounced: every call" "$(callers p work)" "destructor:1000 run:100000"
	between "$way threads that end unannounced: they fold too" "$(query p '.threads | length')" 100 250
done

build gcc-hooks many_fibers.c
record -- ./program
is "5,000 fibers: each call ends" "$(figure p wait_here '"\(.calls) \(.per_call.ticks.max > 0)"')" "5000 true"
is "5,000 fibers: a large frame is no switch" "$(callers p large_frame) $(callers p leaf)" "wait_here:5000 large_frame:5000"
between "5,000 fibers: they do not use up the program's mappings" "$(cat out)" 10 200

build gcc-hooks plugin.c -shared -fPIC "$BUILD/libpercall.a"
mv program libstatic.so
build gcc-hooks reload.c
is "a plug-in with libpercall.a leaves no descriptor behind" \
	"$(strace -e fcntl ./program ./libstatic.so 2>&1 | sed -n 's/.*F_DUPFD_CLOEXEC.* = //p' | uniq -c | awk '{ print $1 }')" 20
