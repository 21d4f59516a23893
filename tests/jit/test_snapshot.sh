#!/bin/bash
# SPDX-License-Identifier: MIT
# What Node saves under percall is of no harm to later runs.
# shellcheck source=tests/lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

cat >main.js <<<'function answer() { return 42; }
answer();
require("v8").startupSnapshot.setDeserializeMainFunction(() => console.log(answer()));'
must "$PERCALL" run -q -o p -- node --snapshot-blob blob --build-snapshot main.js
is "a snapshot that was built under percall starts without it" "$(node --snapshot-blob blob 2>&1)" 42
is "and with it" "$("$PERCALL" run -q -o p -- node --snapshot-blob blob 2>&1)" 42

cat >cache.js <<<'const fs = require("fs"), vm = require("vm");
const cachedData = fs.existsSync("cache") ? fs.readFileSync("cache") : undefined;
const script = new vm.Script("(function () { return 42; })()", { cachedData });
console.log(script.runInThisContext());
fs.writeFileSync("cache", script.createCachedData());'
must "$PERCALL" run -q -o p -- node cache.js >output
is "a code cache that was made under percall does no harm" "$(node cache.js 2>&1)" 42
