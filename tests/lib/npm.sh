# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Packages from npm, for tests. Source it after tap.sh.

# from_npm NAME PACKAGE@VERSION...: prints a cached folder that holds them. None of their scripts run.
from_npm() {
	local folder=$CACHE/npm/$1 new
	shift
	if [ ! -d "$folder" ]; then
		"$ROOT/scripts/deps" npm >&2 || return 1
		mkdir -p "$CACHE/npm"
		new=$(mktemp -d "$folder.XXXXXX")
		npm install --prefix "$new" --silent --no-audit --no-fund --ignore-scripts "$@" >&2 || return 1
		mv -T "$new" "$folder" || rm -rf "$new"
	fi
	echo "$folder/node_modules"
}
