// SPDX-License-Identifier: MIT
/* For samples: says where each method and stub is. Nothing here runs when a sample is taken. */
#include "lib/mono/code_log.h"

#include "lib/agent/agent.h"
#include "lib/mono/agent.h"
#include "lib/sample/timer.h"

#include <mono/jit/jit.h>
#include <pthread.h>
#include <string.h>

#define UNUSED __attribute__((unused))

AGENT_EXPORT struct code_log percall_mono_log;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t put(uint64_t position, const void *bytes, size_t size)
{
	size_t at = position % CODE_LOG_BYTES;
	size_t first = size < CODE_LOG_BYTES - at ? size : CODE_LOG_BYTES - at;

	memcpy(percall_mono_log.ring + at, bytes, first);
	memcpy(percall_mono_log.ring, (const char *)bytes + first, size - first);
	return position + size;
}

static void log_code(const void *start, uint64_t size, const struct percall_site *site)
{
	const char *parts[] = { site->name, site->signature, site->module };
	struct code_record record = { .start = (uintptr_t)start, .size = size };
	uint64_t position;

	for (int i = 0; i < 3; i++)
		record.text_bytes += strlen(parts[i]) + 1;
	pthread_mutex_lock(&lock);
	position = put(percall_mono_log.written, &record, sizeof(record));
	for (int i = 0; i < 3; i++)
		position = put(position, parts[i], strlen(parts[i]) + 1);
	__atomic_store_n(&percall_mono_log.written, position, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&lock);
}

static void on_method(MonoProfiler *state UNUSED, MonoMethod *method, MonoJitInfo *info)
{
	struct method_name name;

	name_method(method, &name);
	log_code(mono_jit_info_get_code_start(info), mono_jit_info_get_code_size(info), &name.site);
}

static void on_stub(MonoProfiler *state UNUSED, const mono_byte *start, uint64_t size,
		    MonoProfilerCodeBufferType type, const void *data UNUSED)
{
	struct percall_site site = { .name = "trampoline", .signature = "", .module = "" };

	if (type == MONO_PROFILER_CODE_BUFFER_METHOD)
		return;
	if (type == MONO_PROFILER_CODE_BUFFER_DELEGATE_INVOKE)
		site.name = "delegate call";
	else if (type == MONO_PROFILER_CODE_BUFFER_IMT_TRAMPOLINE)
		site.name = "interface call";
	else if (type == MONO_PROFILER_CODE_BUFFER_EXCEPTION_HANDLING)
		site.name = "exception handling";
	log_code(start, size, &site);
}

static void on_chunk(MonoProfiler *state UNUSED, const mono_byte *start, uintptr_t size)
{
	log_code(start, size, &(struct percall_site){ .name = "", .signature = "", .module = "" });
}

/* The domain's code is about to be wiped, and the tool may still need to read its prologues. */
static void on_unloading(MonoProfiler *state UNUSED, MonoDomain *domain UNUSED)
{
	percall_link_request(PERCALL_LINK_SAMPLE_FLUSH, NULL, NULL);
}

/* The root domain's code goes before its unloading is announced. */
static void on_shutdown(MonoProfiler *state)
{
	on_unloading(state, NULL);
}

void code_log_start(MonoProfilerHandle handle)
{
	mono_profiler_set_jit_chunk_created_callback(handle, on_chunk);
	mono_profiler_set_domain_unloading_callback(handle, on_unloading);
	mono_profiler_set_runtime_shutdown_begin_callback(handle, on_shutdown);
	mono_profiler_set_jit_done_callback(handle, on_method);
	mono_profiler_set_jit_code_buffer_callback(handle, on_stub);
}
