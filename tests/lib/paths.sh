# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Call paths in the JSON report. Source it after tap.sh.

# paths PROFILE [OPTION...]: prints "main;parse;token CALLS" for each path, sorted.
paths() {
	"$PERCALL" report --format json "$@" | jq -r '
		.paths as $all | def chain: (if .parent then ($all[.parent] | chain) + ";" else "" end) + .name;
		.paths[] | "\(chain) \(.calls)"' | LC_ALL=C sort
}
