#!/bin/bash
# SPDX-License-Identifier: MIT
# A recursion that fits its stack without percall fits it with probes too.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/runtime/common.sh
. "$ROOT/tests/runtime/common.sh"

ulimit -c 0
ulimit -S -s 8192

# -Xbatch waits for the compiler, so that depths do not depend on how busy the machine is.
for java in java $(newest_java); do
	jdk=$("$java" -version 2>&1 | sed -n '1s/[^"]*"\([0-9]*\).*/JDK \1/p')
	for how in -Xint -Xbatch; do
		read -ra plain <<<"$("$java" $how Deep | xargs)"
		read -ra probed <<<"$("$PERCALL" run -q -o p -- "$java" $how Deep 2>&1 | xargs)"
		for case in 0:cold 1:warm '2:in a small thread'; do
			index=${case%%:*}
			between "$jdk $how, ${case#*:}: as deep as without percall" \
				"${probed[index]}" "${plain[index]}" $((plain[index] * 20))
		done
	done
	check "$jdk: and that was with probes" test "$(figure p Deep.down .calls)" -gt 200000
done

options() { "$@" java -XX:+PrintFlagsFinal -version 2>&1 | grep StackSize; }
is "the VM's options read as before" "$(options "$PERCALL" run -q -o p --)" "$(options)"

depth() { "$@" java -Xint -Xmx64m Deep 2>/dev/null | head -n 1; }
usual=$(depth)
between "sampling leaves stacks alone" "$(depth "$PERCALL" run -q -o p --mode sample --)" \
	$((usual * 9 / 10)) $((usual * 11 / 10))
between "so does a limit on addresses" "$(ulimit -v $((64 << 20)) && depth "$PERCALL" run -q -o p --)" 1 "$usual"
like "and a note says so" "$(query p '.notes[]')" "'ulimit -v'.*overflows sooner"

# Without probes a level takes 32 bytes, so these fill three quarters of their stacks.
deep=(mono "$PROGRAMS/Deep.exe" 200000 24000)
is "Mono gets that deep without percall" "$("${deep[@]}" 2>&1 | head -n 2 | xargs)" "200000 24000"
is "and with it, in the main thread and in another" \
	"$("$PERCALL" run -q -o p -- "${deep[@]}" 2>&1 | head -n 3 | xargs)" "200000 24000"
is "and that was with probes" "$(figure p Deep.Step .calls)" 224000
is "Mono's limit on the stack reads as before" \
	"$("$PERCALL" run -q -o p -- mono "$PROGRAMS/Deep.exe" | grep stack)" "$(grep stack /proc/self/limits)"
