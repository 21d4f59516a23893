/* SPDX-License-Identifier: MIT */
/* The names that runtimes give their threads, of which the kernel keeps only the first 15 bytes. */
#ifndef TOOLS_RUNTIME_THREAD_NAMES_H
#define TOOLS_RUNTIME_THREAD_NAMES_H

#include <glib.h>
#include <sys/types.h>

struct profile;

/* Hears of thread @tid, as its own process numbers it. Its name is @name or else @other, or NULL.
 */
typedef void thread_visitor(void *data, pid_t tid, const char *name, const char *other);

/* One process's way into @table, which comes from thread_names_new(). Clear it after each round. */
struct thread_namer {
	GHashTable *table;
	pid_t pid;
	GHashTable *outer_ids; /* filled in on demand */
};

GHashTable *thread_names_new(void);

/* Takes a struct thread_namer. */
thread_visitor thread_names_add;
void thread_namer_clear(struct thread_namer *namer);

/* Completes each name in @profile that is the start of the one in @table. */
void thread_names_apply(GHashTable *table, struct profile *profile);

#endif
