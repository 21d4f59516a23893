// SPDX-License-Identifier: MIT
/* Counts and times calls through the callbacks that Mono compiles into the methods we choose. */
#include "lib/agent/board.h"
#include "lib/agent/frames.h"
#include "lib/mono/agent.h"

#include <mono/metadata/assembly.h>
#include <mono/metadata/class.h>
#include <mono/metadata/loader.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNUSED __attribute__((unused))
#define BUCKET_BITS 16
#define RAISERS_BYTES 256

/* Never freed, so probes need no lock. When Mono uses an address again, the key is replaced. */
struct entry {
	MonoMethod *method;
	uintptr_t key;
	struct entry *next;
};

static struct entry *buckets[1 << BUCKET_BITS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static MonoProfilerHandle profiler;
static char *users_options;

static void rehearse(unsigned long steps);
static struct record_way way = { .match = RECORD_MATCH_SP, .rehearse = rehearse };

PERCALL_INLINE struct entry **chain_of(const MonoMethod *method)
{
	return &buckets[(uintptr_t)method / 8 % (1 << BUCKET_BITS)];
}

PERCALL_INLINE struct entry *entry_of(const MonoMethod *method)
{
	struct entry *entry = __atomic_load_n(chain_of(method), __ATOMIC_ACQUIRE);

	while (entry && entry->method != method)
		entry = entry->next;
	return entry;
}

static bool remember(MonoMethod *method, const struct percall_site *site)
{
	struct entry *entry;

	pthread_mutex_lock(&lock);
	entry = entry_of(method);
	if (entry) {
		entry->key = record_site_key(site);
		goto unlock;
	}
	entry = malloc(sizeof(*entry));
	if (entry) {
		*entry = (struct entry){ method, record_site_key(site), *chain_of(method) };
		__atomic_store_n(chain_of(method), entry, __ATOMIC_RELEASE);
	}
unlock:
	pthread_mutex_unlock(&lock);
	return entry;
}

RECORD_PROBE static void on_enter(MonoProfiler *state UNUSED, MonoMethod *method,
				  MonoProfilerCallContext *context UNUSED)
{
	const struct entry *entry = entry_of(method);

	if (entry)
		managed_enter(&way, entry->key, managed_base());
}

/*
 * Mono's functions that raise events are small, lie side by side and have no symbols. They run for
 * profilers only, so the time around the one that calls us is overhead too.
 */
static void on_first_enter(MonoProfiler *state, MonoMethod *method,
			   MonoProfilerCallContext *context)
{
	uintptr_t raiser = (uintptr_t)__builtin_return_address(0);

	mono_profiler_set_method_enter_callback(profiler, on_enter);
	percall_record_probe_range(raiser - RAISERS_BYTES, raiser + RAISERS_BYTES);
	on_enter(state, method, context);
}

/* An exception also leaves methods that it stopped before their entry, and another profiler's. */
RECORD_PROBE static void on_leave(MonoProfiler *state UNUSED, MonoMethod *method,
				  MonoProfilerCallContext *context UNUSED)
{
	const struct entry *entry = entry_of(method);

	if (entry && entry->key == record_top_key())
		managed_exit(&way, record_top_sp());
}

static void on_tail_call(MonoProfiler *state, MonoMethod *method, MonoMethod *target UNUSED)
{
	on_leave(state, method, NULL);
}

static void on_exception(MonoProfiler *state, MonoMethod *method, MonoObject *exception UNUSED)
{
	on_leave(state, method, NULL);
}

/* Any address of our own can stand for a method. */
static MonoMethod *rehearsed_method(void)
{
	return (MonoMethod *)&way;
}

/* Like Mono, it goes through a function that calls each profiler's callback. */
__attribute__((noipa)) static void raise_event(MonoProfilerMethodEnterCallback callback)
{
	callback(NULL, rehearsed_method(), NULL);
	percall_barrier();
}

static void rehearse(unsigned long steps)
{
	raise_event(on_enter);
	record_burn(steps);
	raise_event(on_leave);
}

/* Programs such as the C# compiler live among the class libraries. */
static bool is_system(MonoImage *image)
{
	const char *path = mono_image_get_filename(image) ?: "", *root = mono_assembly_getrootdir();
	const char *extension = strrchr(path, '.');
	size_t length = root ? strlen(root) : 0;

	if (image == mono_get_corlib())
		return true;
	return root && !strncmp(path, root, length) && !strncmp(path + length, "/mono/", 6) &&
	       extension && strcmp(extension, ".exe") != 0;
}

static MonoProfilerCallInstrumentationFlags choose(MonoProfiler *state UNUSED, MonoMethod *method)
{
	MonoImage *image = mono_class_get_image(mono_method_get_class(method));
	const char *path = mono_image_get_filename(image) ?: "", *slash = strrchr(path, '/');
	const struct percall_site *site;
	struct method_name name;

	/* Methods without a token are the runtime's own wrappers, or DynamicMethods. */
	if (!mono_method_get_token(method) ||
	    !board_may_want("", slash ? slash + 1 : path, is_system(image)))
		return MONO_PROFILER_CALL_INSTRUMENTATION_NONE;
	name_method(method, &name);
	site = board_wants(&name.site, is_system(image)) ? site_intern(&name.site) : NULL;
	if (!site || !remember(method, site))
		return MONO_PROFILER_CALL_INSTRUMENTATION_NONE;
	return MONO_PROFILER_CALL_INSTRUMENTATION_ENTER | MONO_PROFILER_CALL_INSTRUMENTATION_LEAVE |
	       MONO_PROFILER_CALL_INSTRUMENTATION_TAIL_CALL |
	       MONO_PROFILER_CALL_INSTRUMENTATION_EXCEPTION_LEAVE;
}

static void restore_options(MonoProfiler *state UNUSED)
{
	if (users_options)
		setenv(MONO_OPTIONS, users_options, true);
	else
		unsetenv(MONO_OPTIONS);
}

/* Precompiled code has no probes. Only the command line and this variable can turn it down. */
static void refuse_precompiled_code(MonoProfilerHandle handle)
{
	char *options;

	users_options = getenv(MONO_OPTIONS);
	if (asprintf(&options, "%s --optimize=-aot", users_options ?: "") < 0)
		return;
	setenv(MONO_OPTIONS, options, true);
	free(options);
	mono_profiler_set_runtime_initialized_callback(handle, restore_options);
}

void probes_start(MonoProfilerHandle handle)
{
	static const struct percall_site rehearsed = { .name = "rehearsal" };

	profiler = handle;
	managed_declare_probes();
	remember(rehearsed_method(), &rehearsed);
	refuse_precompiled_code(handle);
	mono_profiler_set_call_instrumentation_filter_callback(handle, choose);
	mono_profiler_set_method_enter_callback(handle, on_first_enter);
	mono_profiler_set_method_leave_callback(handle, on_leave);
	mono_profiler_set_method_tail_call_callback(handle, on_tail_call);
	mono_profiler_set_method_exception_leave_callback(handle, on_exception);
}
