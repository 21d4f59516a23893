/* SPDX-License-Identifier: MIT */
/* What is known about libraries and their functions, by name. */
#ifndef TOOLS_PATCH_LIBRARIES_H
#define TOOLS_PATCH_LIBRARIES_H

#include "tools/symbols/symbols.h"

#define ENTRY_HOOK "__cyg_profile_func_enter"

enum library_role {
	ROLE_PROGRAM,	   /* gets probes */
	ROLE_HOOKED,	   /* calls compiler hooks, which may or may not turn out to be ours */
	ROLE_INSTRUMENTED, /* is linked with our hooks or macros */
	ROLE_SUPPORT,	   /* calls into it are shown; gets probes only if --only names it */
	ROLE_LIBC,	   /* calls into it are shown; probes need it, so it gets none */
	ROLE_LOADER,
	ROLE_OURS,
};

/* @exports are the names of the functions that it defines for others. Lives as long as the tool. */
struct library {
	enum library_role role;
	const char *soname;
	bool is_library, needs_percall;
	const char *refusal; /* why none of its code can be patched; or NULL */
	GHashTable *exports;
	GPtrArray *needs; /* the names of its dynamic symbols that others may define */
};

const struct library *library_of(struct binary *binary);

enum import_habit {
	HABIT_HIDDEN, /* returns twice, switches stacks, or is part of the calling convention */
	HABIT_FATAL,  /* hidden too, and never returns */
	HABIT_NO_RETURN,
	HABIT_SELF_AWARE, /* looks at its return address, so nothing may stand in for its caller */
	HABIT_PLAIN,	  /* takes all its arguments in registers */
	HABIT_VARIADIC,	  /* takes any number of them */
	HABIT_UNKNOWN,	  /* may take a few on the stack */
};

enum import_habit import_habit(const char *linkage);

#endif
