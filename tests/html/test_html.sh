#!/bin/bash
# SPDX-License-Identifier: MIT
# The HTML report, in Chromium.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/report/known.sh
. "$ROOT/tests/report/known.sh"

# browse PROFILE: leaves what programs/drive.js saw in seen.json.
browse() {
	local encoded
	must "$PERCALL" report --format html -o "$1.html" "$1"
	echo "<script src='$HERE/programs/drive.js'></script><iframe src='$1.html' width=1400 height=900></iframe>" >around.html
	encoded=$(HOME=$SCRATCH timeout 300 chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
		--host-resolver-rules='MAP * ~NOTFOUND' --allow-file-access-from-files --user-data-dir="$SCRATCH/chromium" \
		--enable-logging=stderr --virtual-time-budget=60000 --dump-dom "file://$SCRATCH/around.html" 2>log |
		grep -o 'SEEN [^<]*' | cut -c 6-)
	printf '%b' "${encoded//%/\\x}" >seen.json
	is "$1: the page runs without an error" "$(jq -r '.error // "fine"' seen.json)$(grep -a CONSOLE log)" fine
}
seen() { jq -r ".$1 | if type == \"array\" then join(\" \") else . end" seen.json; }

describe_server known
browse known
is "it fetches nothing" "$(seen fetched)" 0
is "functions go by self time" "$(seen names)" "parse next_token eval memcpy main apply work"
like "a row has the report's figures" "$(seen row)" '^parse 40\.0% ~69\.0% 4\.00ms ~6\.90ms 1500 5\.0.us 20\..us 100us .*app$'
is "flame boxes are as wide as their share" "$(seen boxes)" \
	"all:100 apply:10 eval:20 eval:4 main:85 memcpy:9 next_token:20 parse:10 parse:59 work:15"
near "the histogram holds every call" "$(jq '[.bars[] | capture("about (?<n>[0-9]+)").n | tonumber] | add' seen.json)" 1500 1
like "the function has its tail, slowest calls, callers and callees" "$(seen detail)" \
	'80% were preempted.*100us.*preemptionmain.*Callers.*1000.*main.*500.*work.*Callees.*400k.*next_token'
like "a click on a title sorts" "$(seen sorted)" '^next_token parse memcpy '
like "another reverses" "$(seen reversed)" '^work main eval '
is "search narrows the table" "$(seen found)" "eval apply"
is "and counts nested matches once" "$(seen matched)" "matches take 20.0%"
is "a click zooms the flame graph" "$(seen zoomed)" "all:100 apply:50 eval:100 eval:20 main:100"
is "the button zooms out" "$(seen unzoomed)" "$(seen boxes)"
like "a caller is a link" "$(seen followed)" '^main '
like "ticks can take the place of time" "$(seen inTicks)" ' 600k ~8\.50M '

describe hostile <<'END'
command '</title><b>"quoted" & \047more\047'
note '<img src=x onerror=alert(1)>'
path 1 6e9 '</script><script>document.title=1</script><!--'
call 6e9 1
slow 6e9
path 1 5e9 '<img src=x onerror=alert(1)>'
path 1 4e9 'Map<int,long>::get'
path 1 3e9 'operator""_kg'
path 1 2e9 'operator,'
path 1 1e9 'bad\377\033'
END
browse hostile
is "hostile names stay text" "$(seen 'fullNames[:5]')" \
	'</script><script>document.title=1</script><!-- <img src=x onerror=alert(1)> Map<int,long>::get operator""_kg operator,'
is "so does the command" "$(seen title)" "percall: </title><b>\"quoted\" & 'more'"
is "they add no element to the two scripts" "$(seen elements)" 2
like "times past 2^32 stay whole" "$(seen row)" ' 6\.00s 6\.00s '

describe templates <<<"path 1 1 'std::_Rb_tree<std::pair<int const, long>, std::allocator<int> >::find|(int const&) const'"
browse templates
is "a long C++ name keeps its own part" "$(seen names)" "std::_Rb_tree<>::find"

describe empty <<<'mode sample'
browse empty
is "an empty profile says so" "$(seen detail)" "Nothing was recorded."
