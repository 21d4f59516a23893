# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# What the tests of run and attach share.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"

ulimit -c 0
# shellcheck disable=SC2034
AS_NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# The ways in that native code can take on this machine.
WAYS=(hooks)
[ "$(uname -m)" != x86_64 ] || WAYS+=(patch)

# build WAY NAME [FLAG...]: compiles programs/NAME.c into ./NAME.
build() {
	local way=$1 name=$2
	shift 2
	[ "$way" != hooks ] || set -- -finstrument-functions "$@"
	must "${CC:-gcc}" -O2 -g -D_GNU_SOURCE -pthread -o "$name" \
		"$ROOT/tests/session/programs/$name.c" "$@"
}

# outcome COMMAND...: prints its stdout, its stderr and how it ended.
outcome() {
	"$@" 2>&1
	echo "status $?"
}

# same_as_plain NAME COMMAND...: profiles it into ./p.
same_as_plain() {
	local name=$1
	shift
	rm -f p
	is "$name" "$(outcome env "$PERCALL" run -q -o p -- "$@")" "$(outcome env "$@")"
}

# calls PROFILE FUNCTION
calls() { query "$1" "[.functions[] | select(.name == \"$2\") | .calls] | add // 0"; }

# has_calls PROFILE FUNCTION: for wait_for, on a profile that is being saved along the way.
has_calls() { [ -e "$1" ] && [ "$(calls "$1" "$2")" -gt 0 ]; }

# copy_percall FOLDER: a percall that any user can run, wherever the checkout is.
copy_percall() {
	mkdir -p "$1"
	must cp "$PERCALL" "$BUILD/libpercall.so.0" "$BUILD/libpercall-preload.so" "$1"
	chmod -R a+rX "$1"
	chmod a+rwx "$SCRATCH"
}

is_root() { [ "$(id -u)" = 0 ]; }
has_ended() { ! grep -qs '^State:.[^ZX]' "/proc/$1/status"; }
is_stopped() { grep -q '^State:.T' "/proc/$1/status"; }
has_lines() { [ -e "$1" ] && [ "$(wc -l <"$1")" -ge "$2" ]; }

# may_attach: whether a process may trace its sibling here.
may_attach() {
	[ "$(uname -m)" = x86_64 ] && { is_root || ! grep -qsv 0 /proc/sys/kernel/yama/ptrace_scope; }
}
