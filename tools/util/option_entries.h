/* SPDX-License-Identifier: MIT */
/* GOptionEntry, in short. Words are taken as bytes, so that they arrive unchanged in any locale. */
#ifndef TOOLS_UTIL_OPTION_ENTRIES_H
#define TOOLS_UTIL_OPTION_ENTRIES_H

#include "tools/util/options.h"

/* clang-format off */
#define OPTION_FLAG(name, letter, flag, help) \
	{ name, letter, 0, G_OPTION_ARG_NONE, flag, help, NULL }
#define OPTION_WORD(name, letter, word, help, operand) \
	{ name, letter, 0, G_OPTION_ARG_FILENAME, word, help, operand }
#define OPTION_WORDS(name, letter, words, help, operand) \
	{ name, letter, 0, G_OPTION_ARG_FILENAME_ARRAY, words, help, operand }
/* clang-format on */

#endif
