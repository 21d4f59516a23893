#!/bin/bash
# SPDX-License-Identifier: MIT
# What a bare machine gets from scripts/deps and make, with stand-ins for dpkg and apt.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

mkdir bin
for tool in dirname env grep sed sort; do
	must ln -s "$(command -p -v $tool)" bin/
done
# stand_in NAME SCRIPT
stand_in() { install /dev/stdin "bin/$1" <<<$'#!/bin/sh\n'"$2"; }
stand_in id 'echo 0'
stand_in dpkg-query "sed 's/^/installed /' '$PWD/installed'"
stand_in apt-get "echo \"\$*\" >>'$PWD/asked'"

printf '%s\n' '# A comment.' plain 'new | old' 'tool | command:own-tool' >list

# wanted PACKAGE...: prints what apt is asked for where these are installed.
wanted() {
	printf '%s\n' "$@" >installed
	: >asked
	PATH=$PWD/bin "$ROOT/scripts/deps" "$PWD/list" >/dev/null || echo "status $?"
	sed -n 's/.* satisfy .*--no-install-recommends //p' asked
}

is "a bare system gets everything, and apt picks among alternatives" "$(wanted)" 'new | old, plain, tool'
is "any alternative will do" "$(wanted old)" 'plain, tool'
is "a package with a longer name will not" "$(wanted new plain-dev libtool)" 'plain, tool'
stand_in own-tool true
is "Debian's program is not installed beside the user's own" "$(wanted new)" plain
is "with nothing missing, apt is not started" "$(wanted new plain && cat asked)" ''

# demo [VARIABLE=VALUE...]: prints the program that "make demo" profiles.
demo() {
	# shellcheck disable=SC2016 # for make
	MAKEFLAGS='' make -s -C "$ROOT" --eval 'which: ; @echo $(DEMO)' which "$@" 2>/dev/null
}
must demo >with-compiler
is "the demo is the same before a compiler is installed" "$(demo CC=not-installed)" "$(<with-compiler)"
