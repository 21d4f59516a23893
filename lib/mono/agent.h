/* SPDX-License-Identifier: MIT */
#ifndef LIB_MONO_AGENT_H
#define LIB_MONO_AGENT_H

#include <mono/metadata/profiler.h>
#include <percall/scope.h>
#include <stdbool.h>

/* Longer names and signatures are cut off. */
#define NAME_BYTES 1024

/* A site whose strings are its own. */
struct method_name {
	struct percall_site site;
	char name[NAME_BYTES], signature[NAME_BYTES];
};

/* All the instances of a generic method get the name of its definition. */
void name_method(MonoMethod *method, struct method_name *name);

void code_log_start(MonoProfilerHandle handle);
void probes_start(MonoProfilerHandle handle);

/* The variable from which Mono takes more options. */
#define MONO_OPTIONS "MONO_ENV_OPTIONS"

/* Why the options that Mono was given rule probes out; or NULL. */
const char *options_objection(void);

#endif
