# shellcheck shell=bash disable=SC2034
# SPDX-License-Identifier: MIT
# What the counter tests share. Source it after tap.sh or bench.sh.
unset PERCALL_SOURCE
COMPILE=(-O2 -Wall -Wextra -Werror -D_GNU_SOURCE -I"$ROOT" -I"$ROOT/lib/include")

# Copies of the command and its libraries that any user can run, with the mock and ./deny_perf.
stage() {
	chmod 1777 "$SCRATCH"
	mkdir bin
	cp -a "$PERCALL" "$BUILD"/tests/counter/percall-mock "$BUILD"/libpercall*.so* bin/
	chmod -R a+rX bin
	must gcc "${COMPILE[@]}" "$ROOT/tests/lib/deny_perf.c" -o deny_perf
	STAGED=$SCRATCH/bin/percall MOCK=$SCRATCH/bin/percall-mock
}

# as_user COMMAND...: without privileges, and with an allowance of locked memory that nobody shares.
as_user() {
	if [ "$(id -u)" = 0 ]; then
		setpriv --reuid 54321 --regid 54321 --clear-groups "$@"
	else
		"$@"
	fi
}

# past_allowance: prints more threads than perf lends pages to under "ulimit -l 0". Fails if there
# is no such number within reach.
past_allowance() {
	local threads=$(($(cat /proc/sys/kernel/perf_event_mlock_kb) * $(getconf _NPROCESSORS_ONLN) / 8 + 50))
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -ge 0 ] && [ $threads -le 5000 ] && echo $threads
}

# has_source SOURCE [WRAPPER...]
has_source() { "${@:2}" "${STAGED:-$PERCALL}" doctor --source "$1" 2>&1 | grep 'IN USE' >/dev/null; }

# mock_file PATH TEXT: for MOCK_ROOT=$SCRATCH/root.
mock_file() {
	mkdir -p "$SCRATCH/root${1%/*}"
	echo "$2" >"$SCRATCH/root$1"
}

# column EVENT N: field N of that event's line, from the CSV of "percall stat -x," on stdin.
column() { awk -F, -v event="$1" -v n="$2" '$3 == event || $3 == event ":u" { print $n }'; }
