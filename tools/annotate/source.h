/* SPDX-License-Identifier: MIT */
/* The text of source files, read once each. */
#ifndef TOOLS_ANNOTATE_SOURCE_H
#define TOOLS_ANNOTATE_SOURCE_H

#include <glib.h>
#include <stdbool.h>

struct source {
	char *path; /* where it was found; NULL if nowhere */
	char **lines;
	unsigned int nr_lines;
	int64_t modified_ns;
};

struct sources;

/* A file that has moved is looked for under @folder, by ever shorter ends of its path. */
struct sources *sources_new(const char *folder);
void sources_free(struct sources *sources);

const struct source *sources_get(struct sources *sources, const char *file);

/* Line @number, from 1, with no tabs or control characters, for the caller to free; or NULL. */
char *source_line(const struct source *source, unsigned int number);

#endif
