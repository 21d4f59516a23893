# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Builds ./puppet, ./deny_exec and the plug-ins one.so and two.so. Source it in place of common.sh.
# shellcheck source=tests/patch/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

must gcc -O2 -no-pie -pthread -o puppet "$PROGRAMS/puppet.c"
must gcc -O2 -o deny_exec "$PROGRAMS/deny_exec.c"
for name in one two; do
	must gcc -O2 -shared -fPIC -Wl,--build-id=none -DNAME=$name -o $name.so "$PROGRAMS/plugin.c"
done

# counts PROFILE FUNCTION...: prints the count of each, with a + if it is marked as partial.
counts() {
	"$PERCALL" report --format json "$1" | jq -r '[$ARGS.positional[] as $name |
		first(.functions[] | select(.name == $name and .calls) |
			"\(.calls)\(if .partial then "+" else "" end)") // "none"] | join(" ")' --args "${@:2}"
}

notes() { query "$1" '.notes[]'; }
