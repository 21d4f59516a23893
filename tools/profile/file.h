/* SPDX-License-Identifier: MIT */
/* Saved profiles. docs/formats.md describes the bytes. */
#ifndef TOOLS_PROFILE_FILE_H
#define TOOLS_PROFILE_FILE_H

#include "tools/profile/profile.h"
#include "tools/util/output.h"

#include <stdio.h>

#define PROFILE_FORMAT 1
#define PROFILE_DEFAULT_FILE OUTPUT_DEFAULT_NAME

/* Replaces @path as tools/util/output.h describes: wholly, or not at all. */
bool profile_save(const struct profile *profile, const char *path, GError **error);

/* Errors are left in @out, for whoever closes it. */
void profile_write(const struct profile *profile, FILE *out);

/* The error says whether the file is missing, foreign, cut, damaged or of a newer format. */
struct profile *profile_load(const char *path, GError **error);

/* The same from a stream; @name is for messages. */
struct profile *profile_read(FILE *in, const char *name, GError **error);

#endif
