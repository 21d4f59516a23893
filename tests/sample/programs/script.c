// SPDX-License-Identifier: MIT
/* Runs a mixed script in Duktape, and prints how many seconds that took. */
#include <stdio.h>
#include <time.h>

#include "duktape.h"

static const char script[] =
	"function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
	"for (var round = 0; round < 12; round++) {"
	"	var rows = [];"
	"	for (var i = 0; i < 4000; i++)"
	"		rows.push({ key: i * 7919 % 4001, text: 'row ' + i });"
	"	rows.sort(function (a, b) { return a.key - b.key; });"
	"	JSON.parse(JSON.stringify(rows).replace(/row (\\d+)/g, function (all, n) { return n; }));"
	"	fib(23);"
	"}";

int main(void)
{
	duk_context *context = duk_create_heap_default();
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	if (duk_peval_string(context, script))
		return 1;
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%f\n", end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9);
	return 0;
}
