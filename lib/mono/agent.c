// SPDX-License-Identifier: MIT
/* The way in, and the names of methods. */
#include "lib/mono/agent.h"

#include "lib/agent/board.h"

#include <mono/metadata/class.h>
#include <mono/metadata/debug-helpers.h>
#include <mono/metadata/loader.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define MAX_NESTING 16
#define CLOCK_ID_SHIFT 3 /* CPUCLOCK_PID() in the kernel */

static void append(char text[NAME_BYTES], const char *part, const char *end)
{
	size_t used = strlen(text);

	if (part && *part)
		snprintf(text + used, NAME_BYTES - used, "%s%s", part, end);
}

static void append_class(char text[NAME_BYTES], MonoClass *class)
{
	MonoClass *nest[MAX_NESTING];
	int depth = 0;

	for (; class && depth < MAX_NESTING; class = mono_class_get_nesting_type(class))
		nest[depth++] = class;
	if (depth)
		append(text, mono_class_get_namespace(nest[depth - 1]), ".");
	while (depth--)
		append(text, mono_class_get_name(nest[depth]), depth ? "+" : ".");
}

void name_method(MonoMethod *method, struct method_name *name)
{
	MonoImage *image = mono_class_get_image(mono_method_get_class(method));
	const char *path = mono_image_get_filename(image) ?: "", *slash = strrchr(path, '/');
	uint32_t token = mono_method_get_token(method);
	MonoMethodSignature *signature;
	char *parameters;

	if (token && !mono_image_is_dynamic(image))
		method = mono_get_method(image, token, NULL) ?: method;
	name->name[0] = '\0';
	append_class(name->name, mono_method_get_class(method));
	append(name->name, mono_method_get_name(method), "");

	signature = mono_method_signature(method);
	parameters = signature ? mono_signature_get_desc(signature, true) : NULL;
	snprintf(name->signature, NAME_BYTES, "(%s)", parameters ?: "");
	mono_free(parameters);

	name->site = (struct percall_site){ .name = name->name,
					    .signature = name->signature,
					    .module = slash ? slash + 1 : path };
}

static void start_counting(void)
{
	const char *objection = options_objection();

	if (objection)
		board_trouble("%s", objection);
	else
		probes_start(mono_profiler_create(NULL));
}

/* Mono knows a thread by its pthread_t. The id of that thread's clock holds the kernel's id. */
static void on_thread_name(MonoProfiler *, uintptr_t thread, const char *name)
{
	clockid_t clock;

	if (thread && strlen(name) > KERNEL_NAME_BYTES && !pthread_getcpuclockid(thread, &clock))
		board_name_thread(~(clock >> CLOCK_ID_SHIFT), name);
}

bool percall_agent_start(enum agent_job job)
{
	if (job == AGENT_SAMPLES)
		code_log_start(mono_profiler_create(NULL));
	if (!board_fetch())
		return true;
	mono_profiler_set_thread_name_callback(mono_profiler_create(NULL), on_thread_name);
	if (job == AGENT_PROBES)
		start_counting();
	return true;
}
