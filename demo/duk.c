// SPDX-License-Identifier: MIT
/* duk SCRIPT [ROUNDS]: runs a script in Duktape. It knows nothing of percall. */
#include <duktape.h>
#include <stdio.h>
#include <stdlib.h>

static duk_ret_t print(duk_context *engine)
{
	puts(duk_safe_to_string(engine, 0));
	fflush(stdout);
	return 0;
}

int main(int argc, char **argv)
{
	FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
	duk_context *engine;
	char *script = NULL;
	size_t room = 0;
	int failed;

	if (!file || getdelim(&script, &room, '\0', file) < 0) {
		fprintf(stderr, "usage: %s SCRIPT [ROUNDS]\n", argv[0]);
		exit(2);
	}
	fclose(file);

	engine = duk_create_heap_default();
	duk_push_c_function(engine, print, 1);
	duk_put_global_string(engine, "print");
	duk_push_number(engine, argc > 2 ? strtod(argv[2], NULL) : 1);
	duk_put_global_string(engine, "rounds");
	failed = duk_peval_string(engine, script);
	if (failed)
		fprintf(stderr, "%s\n", duk_safe_to_string(engine, -1));
	duk_destroy_heap(engine);
	free(script);
	return failed;
}
