# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

# run_make ARG...: on the build under test as it is, even if its sources have changed since.
run_make() {
	env -u MAKEFLAGS -u MAKELEVEL -u PREFIX -u DESTDIR make -s -C "$ROOT" -o all B="$BUILD" "$@"
}
