# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Compares a profiler's self times with perf's samples of the same program, unprofiled.
# A list of shares has a line "SELF NAME" for each function. All that is in libc, the language's
# support libraries and the kernel is one function, since each profiler names it in its own way.

SYSTEM='^(libc|libm|libstdc[+][+]|libgcc_s|libjemalloc|ld-linux[^.]*)[.]so|^[[]'

# bounds PROFILE: prints "MODULE START END" for each function that is the program's own.
bounds() {
	"$PERCALL" report --format json "$1" | jq -r --arg system "$SYSTEM" '.functions[] |
		select(.size > 0 and (.module | test($system) | not)) |
		"\(.module) \(.address) \(.address + .size) \(.self.ticks) \(.name)"' | sort -k1,1 -k2,2n
}

# percall_shares PROFILE
percall_shares() {
	"$PERCALL" report --format json "$1" | jq -r --arg system "$SYSTEM" '.functions[] |
		"\(.self.ticks // 0) " + if .size > 0 and (.module | test($system) | not)
			then "\(.module | sub("[.]so.*"; ""))@\(.address)" else "system" end'
}

# perf_shares PERF_DATA PROFILE: the profile gives only the bounds of functions.
perf_shares() {
	perf script -i "$1" -F ip,dso --show-mmap-events 2>/dev/null | awk -v system_re="$SYSTEM" '
		function hex(text, i, n) {
			sub(/^0x/, "", text)
			for (i = 1; i <= length(text); i++)
				n = n * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
			return n + 0
		}
		function base(path) { sub(/.*\//, "", path); return path }
		function short(name) { sub(/[.]so.*/, "", name); return name }
		NR == FNR { m = short($1); n = ++count[m]; start[m, n] = $2; end[m, n] = $3; next }
		/PERF_RECORD_MMAP/ {
			split($0, field, /[][() @]+/)
			bias[base($NF)] = hex(field[3]) - hex(field[5])
			next
		}
		{
			file = $2; gsub(/[()]/, "", file); file = base(file); m = short(file)
			if (file ~ system_re) { self["system"]++; next }
			at = hex($1) - bias[file]; low = 1; high = count[m]
			while (low < high) {
				middle = int((low + high + 1) / 2)
				if (start[m, middle] <= at) low = middle; else high = middle - 1
			}
			self[at >= start[m, low] && at < end[m, low] ? m "@" start[m, low] : "unknown"]++
		}
		END { for (name in self) print self[name], name }' <(bounds "$2") -
}

# by_address BINARY: turns "SELF SYMBOL" lines into shares.
by_address() {
	awk -v module="$(basename "$1")" 'NR == FNR { at[$3] = $1 + 0; next }
		{ print $1, ($2 in at ? module "@" at[$2] : "system") }' <(nm -t d --defined-only "$1") -
}

# misplaced SHARES SHARES: the percentage of self time that one puts on other functions.
misplaced() {
	awk '{ which = NR == FNR; self[which, $2] += $1; sum[which] += $1; names[$2] }
		END {
			for (name in names) {
				d = self[0, name] / sum[0] - self[1, name] / sum[1]
				all += d < 0 ? -d : d
			}
			print 50 * all
		}' "$1" "$2"
}
