# shellcheck shell=bash
# SPDX-License-Identifier: MIT
# Runs the programs of the table "cases" with and without percall. Source it in place of tap.sh.
# shellcheck source=tests/patch/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../patch/common.sh"
# shellcheck source=tests/differential/modules.sh
. "$ROOT/tests/differential/modules.sh"

DIFFERENTIAL=$ROOT/tests/differential
S=$DIFFERENTIAL/programs
SPOILING=$BUILD/spoil/percall

# Debian's programs come first, but Node is the default one. Nobody's own settings apply.
NODE=$(type -P node)
export PATH=/usr/bin:/usr/sbin:$PATH LC_ALL=C.UTF-8 S NODE

# rows TABLE: prints its rows without comments. A line that starts with a tab continues a row.
rows() { grep -v -e '^#' -e '^$' "$DIFFERENTIAL/$1" | sed -z 's/\n\t/ /g'; }

# row TABLE NAME: prints all but the name.
row() {
	rows "$1" | awk -v name="$2" '$1 == name { sub(/^[^ ]* */, ""); print; found = 1 }
		END { exit !found }' || { echo "There is no '$2' in $DIFFERENTIAL/$1." >&2 && false; }
}

# input NAME: prints the path of that file of the table "inputs", and makes it the first time.
input() {
	local file=$SCRATCH/inputs/$1 recipe
	mkdir -p "${file%/*}"
	(
		flock 9
		[ ! -e "$file" ] || exit 0
		recipe=$(row inputs "$1") && cd "$(mktemp -dp "$SCRATCH")" &&
			eval "$recipe" >made && chmod 700 made && mv made "$file"
	) 9>"$file.lock" </dev/null && echo "$file"
}

# The functions below share the variables of compare().

# run_as WAY PREFIX...: runs the case behind that prefix, and keeps all that it gives in WAY.*.
run_as() {
	local way=$1
	shift
	set -- timeout "${CASE_TIMEOUT:-600}" "$@"
	(eval "\"\$@\" $command") < <(cat "$stdin") 2>"$way.messages" | cat >"$way.output"
	echo "${PIPESTATUS[0]}" >"$way.status"
	grep -av '^percall: ' "$way.messages" >"$way.errors"
}

# differences WAY: prints how it went otherwise than plainly.
differences() {
	[ "$(<"$1.status")" = "$(<plain.status)" ] || echo "status $(<"$1.status"), not $(<plain.status)"
	cmp plain.output "$1.output" 2>&1
	diff -a plain.errors "$1.errors" | head -20
}

# unmeasured WAY: says so if its profile shows that percall did not do what the table says.
unmeasured() {
	local module=${probed#*,} summary
	# A program that can only be sampled runs unmeasured when another mode is asked for.
	[[ ! "$1 $probed" =~ ^(exact|spoil)\ sampled$ ]] || return 0
	summary=$("$PERCALL" report --view modules "$1.profile")
	if [[ "$1 $probed" =~ ^(auto\ sampled|attach\ (sampled|run,)) ]]; then
		[[ $summary = *'mode sample'* ]] || printf '%s\n' "it was not sampled" "$summary"
	elif [ "$module" != sampled ] && [ "$(calls_in "$1.profile" "$module")" = 0 ]; then
		printf '%s\n' "no calls were counted in $module" "$summary"
	fi
}

# judge WAY
judge() {
	local problems
	problems=$(differences "$1"; unmeasured "$1" 2>&1)
	if [ -z "$problems" ]; then
		pass "$name: $1"
	else
		[ "$1" != attach ] || grep -a -e ^hold: -e ^percall: attach.log >>attach.messages
		fail "$name: $1" "$command" "$problems" "$(tail -n 20 "$1.messages")"
	fi
}

# compare NAME: in the ways that WAYS lists, by default all.
compare() {
	local name=$1 stdin probed command way
	if ! read -r stdin probed command < <(row cases "$name") || ! stdin=$(input "$stdin"); then
		fail "$name: the case and its input exist"
		return
	fi
	mkdir "$name" && cd "$name" || return
	export HOME=$PWD
	run_as plain
	if [ ! -s plain.output ] || [ "$(<plain.status)" -ge 124 ]; then
		fail "$name: it works plainly" "$command" "status $(<plain.status)" "$(<plain.messages)"
		return
	fi
	for way in ${WAYS:-auto exact attach spoil}; do
		case $way in
		auto) run_as auto "$PERCALL" run -q -o auto.profile -- ;;
		exact) run_as exact "$PERCALL" run -q -o exact.profile --mode exact -- ;;
		# A mode that is asked for puts probes into some programs that would be sampled.
		spoil) run_as spoil "$SPOILING" run -q -o spoil.profile --mode auto -- ;;
		attach)
			run_as attach "$BUILD/tests/differential/hold" "$PERCALL" "$stdin" \
				"$(stat -c %s plain.output)"
			;;
		*) fail "'$way' is one of auto, exact, attach and spoil" || return ;;
		esac
		judge "$way"
	done
}

# compare_all NAME...: one for each CPU at a time. CASES picks others by name.
compare_all() {
	local name TIMEFORMAT
	# shellcheck disable=SC2086 # a list of names
	[ -z "${CASES:-}" ] || set -- $CASES
	for name; do
		[ "$(jobs -rp | wc -l)" -lt "$(nproc)" ] || wait -n
		TIMEFORMAT="# $name: %1R s, with %1U + %1S s of CPU"
		{
			{ time (compare "$name"); } >"$name.tap" 2>&1 </dev/null
			flock . cat "$name.tap"
		} &
	done
	wait
}
