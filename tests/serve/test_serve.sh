#!/bin/bash
# SPDX-License-Identifier: MIT
# percall serve, scraped by Prometheus and by pprof. Everything listens on loopback.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=tests/report/known.sh
. "$ROOT/tests/report/known.sh"

prometheus=$(must unpacked prometheus)/usr/bin || exit 1
must gcc -O1 -o requests "$HERE/programs/requests.c" "${WITH_PERCALL[@]}"
mkfifo to from
./requests secret-argument <to >from &
target=$!
exec 3>to 4<from
read -r _ <&4

work() { echo "$1" >&3 && read -r _ <&4; }
get() { curl -sS --noproxy '*' --max-time 60 "$@"; }
code() { get -o /dev/null -w '%{http_code}' "$@"; }
metric() { get "$url/metrics" | awk -v series="$1{function=\"handle\",module=\"requests\"}" '$1 == series { print $2 }'; }
reads() { [ "$(metric "$1")" = "$2" ]; }

# serve OPTION...: sets url and server.
serve() {
	rm -f serve.err
	"$PERCALL" serve -p $target --listen 0 "$@" 2>serve.err 3>&- 4<&- &
	server=$!
	must wait_for 60 grep -qs serving serve.err
	url=$(grep -om 1 'http://[0-9.:]*' serve.err | head -1)
}

serve --mode exact --save saved --every 0.3
like "it listens on loopback unless told otherwise" "$url" '^http://127\.0\.0\.1:[0-9]+$'
work 1000
check "calls are exact" wait_for 30 reads percall_function_calls_total 1000
is "and each is in the histogram" "$(metric percall_call_cpu_seconds_count)" 1000
near "whose sum is the function's total" "$(metric percall_call_cpu_seconds_sum)" "$(metric percall_function_cpu_seconds_total)" 3
get "$url/metrics" >page
check "promtool finds no fault" "$prometheus/promtool" check metrics <page
is "the command line is not given away" "$(get "$url/debug/pprof/profile?seconds=0" | zcat | cat - page | grep -ac secret)" 0

port=$(free_port)
echo "scrape_configs: [{job_name: p, scrape_interval: 1s, static_configs: [{targets: ['${url#http://}']}]}]" >config.yml
"$prometheus/prometheus" --config.file config.yml --storage.tsdb.path tsdb --web.listen-address "127.0.0.1:$port" 2>prometheus.err 3>&- 4<&- &
scraper=$!
ask() { get "http://127.0.0.1:$port/api/v1/query" --data-urlencode "query=$1" 2>/dev/null | jq -r ".data.result[]? | $2" 2>/dev/null; }
scraped() { [ "$(ask 'percall_function_calls_total{function="handle"}' '.value[1]')" = 1000 ]; }
check "Prometheus has the calls" wait_for 120 scraped
is "a hostile name stays a label" "$(ask 'percall_function_calls_total{function=~"a .*"}' .metric.function)" 'a "quoted\" name?up 1'
median=$(ask 'histogram_quantile(0.5, percall_call_cpu_seconds_bucket{function="handle"})' '.value[1]')
kill $scraper

calls_in() { go tool pprof -top -symbolize=none -sample_index=calls "$1" 2>&1 | awk '$NF == "handle" { print $1 }'; }
get -o all.pb.gz "$url/debug/pprof/profile?seconds=0"
is "pprof reads everything so far" "$(calls_in all.pb.gz)" 1000
get -o idle.pb.gz "$url/debug/pprof/profile?seconds=0.2"
like "an interval leaves out what came before" "$(go tool pprof -top -sample_index=calls idle.pb.gz 2>&1)" 'Duration: .*, Total samples = 0'

is "a bad interval" "$(code "$url/debug/pprof/profile?seconds=soon")" 400
is "an unknown page" "$(code "$url/other")" 404
is "only GET" "$(code -d x "$url/metrics")" 405
is "a request for another host's name is refused" "$(code -H 'Host: elsewhere.invalid' "$url/metrics")" 403
refuses "a port that is taken" "cannot listen on .*in use" serve -p $target --listen "${url##*:}"
refuses "a bad size" "--max-size takes" serve -p $target --listen 0 --save saved --max-size huge

work 500
kill $server
wait $server
is "it ends cleanly" $? 0
must "$PERCALL" merge -o sum saved/*
is "the saved intervals add up to the whole" "$(figure sum handle .calls)" 1500
between "Prometheus's median is within a bucket of ours" "$median" "$(query sum '(.functions[] | select(.name == "handle").per_call.ticks.min) / .tick_hz / 2.5')" \
	"$(query sum '(.functions[] | select(.name == "handle").per_call.ticks.p90) / .tick_hz * 2.5')"

mkdir capped && echo mine >capped/notes.prof
oldest=capped/percall-20200101T000000.000000Z-1.prof
head -c 8000 /dev/zero >$oldest
serve --limit 1 --save capped --every 0.1 --max-size '8 KiB'
work 100
exported() { [ "$(get "$url/metrics" | grep -c '^percall_function_calls_total')" = 1 ]; }
check "the number of functions is bounded" wait_for 30 exported
check "the oldest profile goes first" wait_for 60 test ! -e $oldest

# Of nine that wait, one is turned away, which shows that the other eight are in.
for i in 1 2 3 4 5 6 7 8 9; do
	code "$url/debug/pprof/profile?seconds=3000" >"waiter.$i" 3>&- &
done
turned_away() { grep -q 503 waiter.*; }
check "only so many may wait for a profile" wait_for 60 turned_away
exec 3>&-
wait $server
like "it ends with the process" "$? $(cat serve.err)" '^0 .*has ended'
wait
is "and first answers those who wait" "$(grep -l 200 waiter.* | wc -l)" 8
between "the folder stays within its cap" "$(cat capped/percall-* | wc -c)" 1 8192
is "other files are left alone" "$(cat capped/notes.prof)" mine
