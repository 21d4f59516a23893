# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Packages from npm, for tests. Source it after tap.sh.

# from_npm PACKAGE@VERSION...: prints a cached folder that holds them. None of their scripts run.
from_npm() {
	local folder new
	folder=$CACHE/npm/$(sha256sum <<<"$*" | cut -c1-16)
	if [ ! -d "$folder" ]; then
		"$ROOT/scripts/deps" npm >&2 || return 1
		mkdir -p "$CACHE/npm"
		new=$(mktemp -d "$folder.XXXXXX")
		npm install --prefix "$new" --silent --no-audit --no-fund --ignore-scripts "$@" >&2 || return 1
		mv -T "$new" "$folder" || rm -rf "$new"
	fi
	echo "$folder/node_modules"
}
