# shellcheck shell=bash disable=SC2034
# SPDX-License-Identifier: MIT
# The runtimes and their programs. Source it after tap.sh or bench.sh.

PROGRAMS=$BUILD/tests/runtime
FOP_EXAMPLE=$SCRATCH/book.fo
export CLASSPATH=$PROGRAMS/programs.jar
unset JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS MONO_ENV_OPTIONS

# stacks PROFILE: prints "thread;outer;inner SAMPLES" for each stack that was sampled.
stacks() {
	"$PERCALL" report --format json "$1" | jq -r '
		.paths as $all | def chain: (if .parent then ($all[.parent] | chain) + ";" else "" end) + .name;
		.paths[] | select(.self.ticks > 0) | "\(chain) \(.self.ticks)"'
}

# share PROFILE REGEX [AMONG]: the percentage of time in stacks that match, of those that match AMONG.
share() {
	stacks "$1" | A=$2 B=${3:-.} awk '$0 ~ ENVIRON["B"] { all += $NF; if ($0 ~ ENVIRON["A"]) some += $NF }
		END { print all ? 100 * some / all : "none" }'
}

# edges PROFILE REGEX: prints "caller>callee ..." for the callees that match, sorted.
edges() {
	"$PERCALL" report --format json "$1" | jq -r --arg callee "$2" \
		'[.edges[] | select(.callee | test($callee)) | "\(.caller)>\(.callee)"] | unique | join(" ")'
}

# impossible_layers PROFILE: prints the sampled stacks of Layers.java that it cannot have had.
impossible_layers() {
	local chain='Layers\.main;Layers\.l1(;Layers\.l2(;Layers\$[ABC]\.l3(;Layers\.l4(;Layers\.l5(;Layers\.l6)?)?)?)?)?'
	stacks "$1" | grep -E 'Layers[^;]*\.l[1-6]' | grep 'Layers\.main' | sed -E "s/$chain//" |
		grep -E 'Layers[^;]*\.(l[1-6]|main)'
}

# write_book CHAPTERS: makes $FOP_EXAMPLE, with text and tables.
write_book() {
	local chapter row
	{
		echo '<root xmlns="http://www.w3.org/1999/XSL/Format"><layout-master-set>'
		echo '<simple-page-master master-name="a" page-height="29cm" page-width="21cm" margin="2cm">'
		echo '<region-body/></simple-page-master></layout-master-set>'
		for ((chapter = 0; chapter < $1; chapter++)); do
			echo '<page-sequence master-reference="a"><flow flow-name="xsl-region-body">'
			for row in {1..12}; do
				echo "<block text-align=\"justify\">$(seq -s ' words and ' "$row" 60)</block>"
			done
			echo '<table table-layout="fixed" width="100%"><table-body>'
			for row in {1..20}; do
				echo "<table-row><table-cell><block>$chapter</block></table-cell>"
				echo "<table-cell><block>row $row</block></table-cell></table-row>"
			done
			echo '</table-body></table></flow></page-sequence>'
		done
		echo '</root>'
	} >"$FOP_EXAMPLE"
}

# newest_java: prints the java command of the latest JDK here that the agent knows, if it is 21 or later.
newest_java() {
	local release version
	for release in /usr/lib/jvm/*/release "$CACHE"/jdk*/lib/jvm/release; do
		version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$release" 2>/dev/null)
		((${version:-0} < 21 || version > 25)) || echo "$version ${release%release}bin/java"
	done | sort -n | tail -n 1 | cut -d ' ' -f 2
}
