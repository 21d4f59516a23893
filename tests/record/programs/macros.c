// SPDX-License-Identifier: MIT
/* Every macro, in C or C++. "unbalanced": misuses BEGIN and END. "serve": goes on until it is
 * killed. */
#include "common.h"

#include <percall.h>
#include <string.h>

static KEEP int parse(int value)
{
	PERCALL_FUNCTION();

	for (int i = 0; i < 3; i++) {
		PERCALL_SCOPE("token");

		if (i == 1 && value % 2)
			return 1;
	}
	return 0;
}

static KEEP void forgets(int early)
{
	PERCALL_BEGIN("forgotten");
	if (early)
		return;
	PERCALL_END();
}

static KEEP void request(int value)
{
	PERCALL_SCOPE("request");

	parse(value);
	PERCALL_BEGIN("flush");
	burn(100);
	PERCALL_END();
}

int main(int argc, char **argv)
{
	const char *how = argc > 1 ? argv[1] : "";

	for (int i = 0; i < 1000; i++)
		request(i);
	if (!strcmp(how, "unbalanced")) {
		for (int i = 0; i < 100; i++)
			forgets(i % 2);
		PERCALL_END();
		PERCALL_END();
		request(0);
	}
	puts("done");
	fflush(stdout);
	while (!strcmp(how, "serve")) {
		request(0);
		sleep_ms(1);
	}
	return 0;
}
