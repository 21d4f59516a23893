#!/bin/bash
# SPDX-License-Identifier: MIT
# The test suites of GMP and Nettle, which are heavy in assembly, pass under percall, also with
# probes that spoil what they take to be dead. LIBRARIES picks one, and WAYS among run and spoil.
# shellcheck source=tests/patch/common.sh
. "$(dirname "$0")/../patch/common.sh"
# shellcheck source=tests/differential/modules.sh
. "$ROOT/tests/differential/modules.sh"

# run_test PERCALL LIBRARY TEST: prints its status, its name, and the calls counted in the library.
run_test() {
	local name=${3#*/source/*/} status
	local kept=$SCRATCH/${name//\//-}
	# Tests write files in their folder, under the same names, and look for programs beside it.
	mkdir -p "$kept/here" && ln -s "${3%/*/*}"/* "$kept/" && cd "$kept/here" || return
	srcdir=${3%/*} "$1" run -q -o "$kept.profile" -- "$3" >"$kept.log" 2>&1 </dev/null
	status=$?
	echo $status "$name" "$(calls_in "$kept.profile" "lib$2")"
	rm -rf "$kept" "$kept.profile"
}
export -f run_test calls_in
export PERCALL SCRATCH

# run_suite LIBRARY WAY PERCALL FOLDER
run_suite() {
	local status name calls passed=0 probed=0 started=$SECONDS
	# Nettle's tests look for its libraries on the path.
	# shellcheck disable=SC2016 # for the shell that xargs starts
	LD_LIBRARY_PATH=$4/source/.lib xargs -a "$4/tests" -d '\n' -n 1 -P "$(nproc)" \
		bash -c 'run_test "$@"' - "$3" "$1" >results
	while read -r status name calls; do
		case $status in
		0) passed=$((passed + 1)) probed=$((probed + (calls > 0))) ;;
		77) skip "$1, $2: $name" "the test skips itself" ;;
		*) fail "$1, $2: $name" "status $status" "$(tail -n 20 "${name//\//-}.log")" ;;
		esac
	done <results
	echo "# $1, $2: $passed tests passed, $probed with calls in the library, in $((SECONDS - started)) s"
	is "$1, $2: every test ran" "$(wc -l <results)" "$(wc -l <"$4/tests")"
	between "$1, $2: tests that passed" $passed 100 1000
	# A few test only macros or tables.
	between "$1, $2: those with calls counted in the library" $probed "$passed * 0.9" $passed
}

for library in ${LIBRARIES:-gmp nettle}; do
	must "$ROOT/tests/differential/get-library" "$library" >folder
	for way in ${WAYS:-run spoil}; do
		case $way in
		run) run_suite "$library" run "$PERCALL" "$(<folder)" ;;
		spoil) run_suite "$library" spoil "$BUILD/spoil/percall" "$(<folder)" ;;
		*) fail "'$way' is one of run and spoil" ;;
		esac
	done
done
