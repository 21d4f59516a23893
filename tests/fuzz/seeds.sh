# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Real inputs for the fuzzers to start from. seed_NAME FOLDER fills the folder.

build_segment() {
	gcc -O1 -D_GNU_SOURCE -finstrument-functions -finstrument-functions-exclude-file-list=include/ \
		-I"$ROOT" -o segment "$HERE/programs/segment.c" -pthread "${WITH_PERCALL[@]}"
}

seed_live() {
	build_segment &&
		"$PERCALL" run -q -o p -- ./segment >"$1/auto" &&
		"$PERCALL" run -q -o p --mode exact -e page-faults -- ./segment >"$1/exact" &&
		"$PERCALL" run -q -o p --max-paths 16 -- ./segment >"$1/capped" &&
		"$PERCALL" run -q -o p --trace=20us -- ./segment >"$1/trace"
}

seed_profile() {
	local file
	build_segment && "$PERCALL" run -q -o p --trace=20us -- ./segment >/dev/null || return
	for file in p "$ROOT"/tests/report/saved/*; do
		tail -c +17 "$file" | zstd -d >"$1/${file##*/}" || return
	done
}

build_tiny_jit() {
	gcc -O2 -D_GNU_SOURCE -I"$ROOT" -o tiny_jit "$ROOT/tests/jit/programs/tiny_jit.c" \
		"${WITH_PERCALL[@]}" -l:libopagent.so.1
}

seed_jitdump() {
	local pid
	build_tiny_jit && pid=$(./tiny_jit dump) && cat <(printf '\376') "jit-$pid.dump" >"$1/dump"
}

seed_perf_map() {
	local pid
	build_tiny_jit && pid=$(./tiny_jit map) && cat <(printf '\17') "/tmp/perf-$pid.map" >"$1/map" &&
		rm "/tmp/perf-$pid.map" &&
		printf '%s\r\n' '~1000 40 JS:*parse /srv/app.js:12:7' '0x1020 0x80 LazyCompile:~ node:fs:3' \
			'2000 10 py::Parser.token:/srv/app.py' >"$1/labels"
}

seed_events() {
	local list
	for list in cycles:u,instructions:k '{cycles,branch-misses}' r01c2 0,4-7 ' Page-Faults , ticks' \
		cpu/event=0x3c,umask=1,name=x/u software/config=2/ L1-dcache-load-misses topdown \
		skl::INST_RETIRED:ANY_P:c=1; do
		printf %s "$list" >"$1/$(cksum <<<"$list" | cut -d' ' -f1)"
	done
}

seed_symbols() {
	g++ -O2 -g1 -shared -fPIC -o "$1/known" "$ROOT/tests/symbols/programs/known.cc"
}

seed_patch() { seed_symbols "$1" && gcc -O2 -o "$1/plain" "$ROOT/tests/install/programs/plain.c"; }

seed_console() { printf 'plain\r\n\e[1;31mred\e[0m\t\346\274\242\345\255\227\b\e]0;title\a\n' >"$1/text"; }

# A log of a method, a stub and a chunk; their code from 256 on; and a stack of returns into it.
seed_mono_walk() {
	perl -e '
		$log = join "", map { pack "QL L/a", @$_ }
			[256, 96, "Run\0(int)\0app\0"], [352, 64, "stub\0\0\0"], [416, 96, "\0\0\0"];
		print pack("Q/a x!256", $log), pack("(H64)8", ("554889e54883ec10e8000000004883c410c9c3") x 8),
			map { pack "QQ", 528 + 16 * $_, 269 + 32 * ($_ % 8) } 0 .. 31' >"$1/methods"
}
