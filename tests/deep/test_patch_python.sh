#!/bin/bash
# SPDX-License-Identifier: MIT
# CPython's own test suite passes with the interpreter, its modules and its children patched.
# shellcheck source=tests/patch/common.sh
. "$(dirname "$0")/../patch/common.sh"

# Those that work the machine hardest: threads, signals, forks, crashes, callbacks and assembly.
read -r -a suites <<<"${SUITES:-$(echo test_{array,bytes,bz2,ctypes,decimal,descr,dict,exceptions} \
	test_{faulthandler,float,fork1,gc,generators,hashlib,itertools,json,list,long,lzma,math,mmap} \
	test_{pickle,posix,re,set,signal,struct,subprocess,sys,threading,unicode,xml_etree_c,zlib})}"

home=$(unpacked libpython3.11-testsuite libpython3.11-{minimal,stdlib} python3.11-minimal) ||
	{ fail "fetching Python's test suite" || exit 1; }
python=("$home/usr/bin/python3.11" -B -m test)

for suite in "${suites[@]}"; do
	if "$PERCALL" run -q -o p -- "${python[@]}" -W "$suite" >log 2>&1; then
		pass "$suite"
		between "$suite: functions with counts" "$("$BUILD/tests/patch/counts" p | wc -l)" 1000 100000
	elif "${python[@]}" "$suite" >/dev/null 2>&1; then
		fail "$suite" "$(grep -E -A12 '^(FAIL|ERROR|Fatal)' log | head -60)"
	else
		skip "$suite" "it fails here without percall too"
	fi
done
