// SPDX-License-Identifier: MIT
/*
 * Looks through Mono's options before Mono has read them. By the time that Mono itself could be
 * asked, it is too late to decide about precompiled code.
 */
#include "lib/mono/agent.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define RESPONSE "--response="
#define SEPARATORS " \t\r\n'\""

static const char *objection_to(const char *option)
{
	if (!strcmp(option, "--aot") || !fnmatch("--aot=*", option, 0))
		return "Mono is compiling ahead of time, and would save the probes too";
	if (!fnmatch("--full-aot*", option, 0) || !strcmp(option, "--hybrid-aot") ||
	    !fnmatch("--llvmonly*", option, 0))
		return "Mono was told to run precompiled code, which has no probes";
	return NULL;
}

/* Hands each stretch of the file that ends in a 0 to @judge, until that objects. */
static const char *judge_file(const char *path, const char *(*judge)(char *text, bool *done))
{
	FILE *file = fopen(path, "re");
	const char *objection = NULL;
	char *text = NULL;
	bool done = !file;
	size_t room = 0;

	while (!done && !objection && getdelim(&text, &room, '\0', file) > 0)
		objection = judge(text, &done);
	free(text);
	if (file)
		fclose(file);
	return objection;
}

static const char *judge_words(char *text, bool *done)
{
	const char *objection = NULL;

	while (text && !objection)
		objection = objection_to(strsep(&text, SEPARATORS));
	*done = true;
	return objection;
}

static const char *judge_argument(char *argument, bool *done)
{
	struct stat status;

	/* What follows the assembly is the program's own. */
	*done = !fnmatch("[!-]*.exe", argument, 0);
	if (fnmatch(RESPONSE "*", argument, 0))
		return objection_to(argument);

	/* To read from a pipe would take the options away from Mono. */
	argument += strlen(RESPONSE);
	if (stat(argument, &status) || !S_ISREG(status.st_mode))
		return "Mono's options come from a file that can be read only once";
	return judge_file(argument, judge_words);
}

const char *options_objection(void)
{
	char *words = strdup(getenv(MONO_OPTIONS) ?: "");
	const char *objection = judge_words(words, &(bool){ false });

	free(words);
	return objection ?: judge_file("/proc/self/cmdline", judge_argument);
}
