#!/bin/bash
# SPDX-License-Identifier: MIT
# Every view and its keys, on a saved profile with known figures.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/top/screen.sh
. "$HERE/screen.sh"
# shellcheck source=tests/report/known.sh
. "$ROOT/tests/report/known.sh"

describe_server known
open_terminal 150 40 "$PERCALL" top known
shows "the header names the program and its end" '\./app --port 80 +exited with status 0'
shows "the header gives overhead, mode and source" 'overhead 10\.0% +mode exact +source perf'
shows "the header says what is not counted" '1 function has no probe'
shows "a row has its figures" '40\.0% +~69\.0% +1500 +4\.00ms +~6\.90ms +5\.0.us +20\..us +100us'
eventually "functions go by self time" names '^parse next_token eval memcpy apply main work $'
shows "the key bar is there" 'F1 Help.*F10 Quit'

press C
eventually "C sorts by calls" names '^next_token parse memcpy apply eval main work $'
press I
eventually "I inverts the order" names '^work main eval apply memcpy parse next_token $'
press L
eventually "L sorts by p99, the unknown last" names '^main parse next_token '
press F6 End Enter
eventually "the sort menu reaches the name" names '^apply eval main memcpy next_token parse work $'
press Right
eventually "Right sorts by the next column" names '^parse next_token eval '
click 'total%'
eventually "a click on a title sorts by it" names '^main parse eval next_token '
press P

press j j
eventually "j moves down" selected ' eval'
press G k
eventually "G and k move to the end and up" selected ' main'
press Home
click next_token 65
eventually "the wheel moves" selected ' memcpy'
click apply
eventually "a click selects" selected ' apply'
press / N E X T
eventually "search ignores case" selected ' next_token'
press Escape F4
write ' ev | WORK'
eventually "the filter takes choices, whatever their case and spaces" names '^eval work $'
press Enter
shows "the header shows the filter" 'filter +ev \| WORK'
press Escape "\\" l i b c Enter
eventually "the filter takes a library" names '^memcpy $'
press "\\" x
shows "a filter that matches nothing says so" 'Nothing matches'
press Escape u
shows "u shows ticks" '1500 +4\.00M +~6\.90M'
press u d
shows "d leaves out disturbed calls" '4\.00ms +~6\.90ms +5\.0.us +5\...us'
press d F2
await 'Columns, as far'
click ' p90 '
click ' p50 '
press Escape
shows "columns come and go" 'total +p99 +max.* p90 '

press Home Enter
shows "a function has a histogram with a scale" '█.*2us +5us +10us +20us +50us +100us'
shows "its tail is explained" '80% were preempted'
shows "its slowest calls have cause, thread and path" 'Slowest calls.*100us .*preemption +100 app +< main'
shows "its callers are listed" 'Callers.* 1000 [^'$'\n'']* main.* 500 [^'$'\n'']* work.*Callees'
shows "its callees are listed" 'Callees.* 400000 [^'$'\n'']* next_token'
shows "its threads have percentiles of their own" 'Threads.* 500 +1\.00ms +2\.00us +2\.00us .* 101 worker'
press Down Enter
shows "Enter spells out a slow call's path" 'main > parse'
press Down Down Enter
shows "Enter opens a caller" $'\n work +app'
press Escape
shows "Esc goes back to the function before" $'\n parse +app'
press Escape

press F5
eventually "the tree opens along the hot paths" names '^main parse next_token memcpy eval apply work parse $'
press Down Left
eventually "Left folds" names '^main parse eval apply work parse $'
press '*'
shows "* unfolds all, and recursion is marked" '↺ apply'
press '*'
eventually "* again folds all" names '^main work $'
press / n e x t Enter
eventually "search opens the way to a match" selected ' next_token'
press Escape '*' F4 m e m Enter
eventually "a filtered tree keeps the callers" names '^main parse memcpy $'
press Escape 3 Right
shows "bottom-up splits a function by its callers" '40\.0%[^'$'\n'']* parse.30\.0%|40\.0%.* parse.*30\.0%.* main.*10\.0%.* work'

press 4
shows "threads sit under their processes" '100 \./app.*100 app.*101 worker.*200 /opt/helper -x.*200 helper'
press / w o r k e r Enter Escape Enter
eventually "Enter on a thread shows it alone" names '^parse work $'
shows "the header names that thread" 'only 101 worker'
press Escape
eventually "Esc shows all again" names '^parse next_token '

press 5
shows "flame boxes are as wide as their share" $'\n▏main {123}▏work'
press Down Down
shows "the selected box is described" 'parse +total% ~59\.0%'
press Enter
shows "Enter zooms" $'\n▏parse *\n▏memcpy {15,17}▏next_token'
press Escape
shows "Esc zooms out" '▏work'
click ▏work
click ▏work
shows "two clicks zoom" $'\n▏work *\n▏parse'
press o
shows "o opens the function" $'\n work +app'

press 6
shows "the notes say why a function has no probe" 'tiny: shorter than a jump'
press F1
shows "the help fits a screen" 'Finding a bad tail.*estimated, noise'
press Escape
write $'\033[1;9q'
press p
shows "an unknown key does nothing, and a saved profile cannot be paused" 'saved profile does not change'

echo precious >taken
press F9 C-u
write taken
press Enter
shows "saving asks before it replaces a file" 'Replace\?'
press Escape
is "and leaves the file alone" "$(cat taken)" precious
press F9 C-u
write no/such/folder
press Enter
shows "a failed save gives the cause" 'no/such/folder.*No such file'
press F9 Enter
shows "F9 saves" 'Saved percall\.out'
is "what is saved is what was opened" "$(query percall.out .functions)" "$(query known .functions)"
click Quit
shows "a click on the key bar quits" 'status 0, modes kept'
