// SPDX-License-Identifier: MIT
/* evaluate SCRIPT: runs a line of JavaScript in Duktape. */
#include <duktape.h>

int main(int argc, char **argv)
{
	return argc != 2 || duk_peval_string(duk_create_heap_default(), argv[1]);
}
