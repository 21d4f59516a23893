# shellcheck shell=bash disable=SC2034
# SPDX-License-Identifier: MIT
# Where things are, for tests and benchmarks. Leaves the script in a scratch folder.
set -uo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
HERE=$(cd "$(dirname "$0")" && pwd)
BUILD=${BUILD:-$ROOT/build}
PERCALL=$BUILD/percall
CACHE=${PERCALL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/percall}
WITH_PERCALL=(-I"$ROOT/lib/include" -L"$BUILD" "-Wl,-rpath,$BUILD" -lpercall)
SCRATCH=$(mktemp -d)

clean_up() {
	local pid
	for pid in $(jobs -p); do
		kill -KILL "$pid"
	done 2>/dev/null
	rm -rf "$SCRATCH"
}
trap clean_up EXIT
cd "$SCRATCH" || exit 1

# unpacked PACKAGE...: prints a cached folder that holds these Debian packages, not installed.
unpacked() {
	local folder=$CACHE/unpacked/$1 new deb
	if [ ! -d "$folder" ]; then
		mkdir -p "$CACHE/unpacked"
		new=$(mktemp -d "$folder.XXXXXX")
		chmod 755 "$new"
		(cd "$new" && apt-get -qq -o APT::Sandbox::User=root download "$@") >&2 || return 1
		for deb in "$new"/*.deb; do
			dpkg-deb -x "$deb" "$new" && rm "$deb" || return 1
		done
		mv -T "$new" "$folder" || rm -rf "$new"
	fi
	echo "$folder"
}

# free_port: prints a loopback TCP port that nothing listens on.
free_port() {
	local port
	while port=$((20000 + RANDOM % 12000)) && (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do :; done
	echo "$port"
}

# first_cpu: prints the lowest CPU that this script may run on.
first_cpu() { awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status; }

# wait_for SECONDS COMMAND...: retries COMMAND until it succeeds.
wait_for() {
	local deadline=$((SECONDS + $1))
	shift
	until "$@"; do
		[ $SECONDS -lt $deadline ] || return 1
		sleep 0.05
	done
}
