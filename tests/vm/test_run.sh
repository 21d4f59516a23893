#!/bin/bash
# SPDX-License-Identifier: MIT
# The guest passes on what a program says and how it ends, and a sick kernel is never a pass.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

run=$HERE/run

cat >'my script' <<'END'
#!/bin/sh
printf '[%s]\n' "$@"
/opt/jq -c .a "$1"
echo "user $(id -u)" >&2
seq 3000 | tail -n 2999 >&2
sleep 1000 &
exit 7
END
chmod +x 'my script'
echo '{"a": [1, 2]}' >data.json
# shellcheck disable=SC2016 # it must arrive unexpanded
"$run" --file data.json --file "$(command -v jq):/opt/jq" './my script' "$PWD/data.json" "it's" '$x y' \
	>out 2>err
is "the status is passed on" $? 7
is "arguments, files and a dynamic program arrive" "$(cat out)" \
	"$(printf '%s\n' "[$PWD/data.json]" "[it's]" "[\$x y]" '[1,2]')"
is "standard error arrives whole" "$(grep -v '^vm: ' err)" "$(echo user 0 && seq 2 3000)"

must gcc -O2 "$HERE/flags.c" -o flags
is "the emulator's compare-exchange sets only the zero flag" "$("$run" ./flags)" 0x40

cat >as-both <<'END'
#!/bin/sh
uname -r | cut -d+ -f2
percall run -q -o root.out -- /opt/true && stat -c %u root.out
as-user percall run -q -o 'user out' -- /opt/true && stat -c %u 'user out'
as-user grep CapEff /proc/self/status
END
chmod +x as-both
is "Debian 13's kernel runs percall, for root and for an ordinary user" \
	"$("$run" --kernel 7.3 --with-percall --file /usr/bin/true:/opt/true as-both | xargs)" \
	'deb13-amd64 0 1000 CapEff: 0000000000000000'
like "percall is refused for arm64" "$("$run" --arch arm64 --with-percall as-both 2>&1)" \
	'needs --arch x86_64'

"$run" --arch arm64 /bin/sh --help >out 2>err
like "a program of the wrong architecture is named" "$? $(cat err)" '^125 .*is not built for arm64'

printf '#!/bin/sh\necho "<4>WARNING: as a test" >/dev/kmsg\n' >warn
printf '#!/bin/sh\necho c >/proc/sysrq-trigger\n' >crash
chmod +x warn crash
like "a kernel warning fails the run" "$("$run" --arch arm64 warn 2>&1; echo $?)" 'kernel warned.125$'
like "so does a panic" "$("$run" --arch arm64 crash 2>&1; echo $?)" 'guest crashed.*125$'

like "a missing program is named" "$("$run" ./absent 2>&1)" 'no such program: ./absent'
like "an unknown kernel is named" "$("$run" --kernel 5.4 warn 2>&1)" "unknown kernel '5.4'"
