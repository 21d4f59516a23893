// SPDX-License-Identifier: MIT
#include "tools/runtime/walker.h"

#include "lib/agent/agent.h"
#include "tools/runtime/detect.h"
#include "tools/runtime/hotspot.h"
#include "tools/runtime/methods.h"
#include "tools/runtime/mono.h"
#include "tools/symbols/maps.h"
#include "tools/util/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct runtime_walker {
	pid_t pid;
	int memory;
	enum runtime_kind kind;
	char *note;
	GHashTable *method_table;
	struct hotspot *hotspot;
	struct mono *mono;
};

struct runtime_walker *runtime_walker_new(pid_t pid)
{
	struct runtime_walker *walker = g_new0(struct runtime_walker, 1);

	walker->pid = pid;
	walker->memory = -1;
	walker->method_table = method_table_new();
	return walker;
}

void runtime_walker_free(struct runtime_walker *walker)
{
	if (!walker)
		return;
	g_clear_pointer(&walker->hotspot, hotspot_free);
	g_clear_pointer(&walker->mono, mono_free);
	if (walker->memory >= 0)
		close(walker->memory);
	g_hash_table_unref(walker->method_table);
	g_free(walker->note);
	g_free(walker);
}

static bool give_up(struct runtime_walker *walker, const char *cause)
{
	if (!walker->note)
		walker->note =
			g_strdup_printf("%s methods are not shown in samples: %s.",
					walker->kind == RUNTIME_JVM ? "Java" : "Mono's", cause);
	return false;
}

static bool open_remote(struct runtime_walker *walker, const char *path, uint64_t start,
			uint64_t file_offset, struct remote *remote)
{

	g_autoptr(GError) error = NULL;

	remote->binary = binary_open_in(walker->pid, path, 0, &error);
	if (!remote->binary)
		return give_up(walker, error->message);
	if (gelf_getehdr(binary_elf(remote->binary), &(GElf_Ehdr){ 0 })->e_machine != EM_X86_64)
		return give_up(walker, "their frames are known on x86-64 only");
	if (walker->memory < 0)
		walker->memory = proc_open(walker->pid, "mem", O_RDWR);
	if (walker->memory < 0 && (errno == EACCES || errno == EPERM))
		return give_up(walker, "reading the process's memory is not permitted "
				       "(see kernel.yama.ptrace_scope)");
	remote->memory = walker->memory;
	return walker->memory >= 0 &&
	       binary_bias(remote->binary, start, file_offset, &remote->bias);
}

void runtime_walker_mapped(struct runtime_walker *walker, const char *path, uint64_t start,
			   uint64_t end, uint64_t file_offset)
{
	struct remote remote;

	if (walker->kind == RUNTIME_NONE)
		walker->kind = runtime_of_file(path);

	if (strstr(path, "/libjvm.so")) {
		if (!walker->hotspot && open_remote(walker, path, start, file_offset, &remote))
			walker->hotspot = hotspot_new(&remote, walker->method_table);
	} else if (g_str_has_suffix(path, "/" AGENT_MONO_FILE)) {
		if (!walker->mono && open_remote(walker, path, start, file_offset, &remote))
			walker->mono = mono_new(&remote, remote_symbol(&remote, "percall_mono_log"),
						walker->method_table);
	} else if (g_str_has_suffix(path, ".dll.so") || g_str_has_suffix(path, ".exe.so")) {
		if (walker->mono && open_remote(walker, path, start, file_offset, &remote))
			mono_add_image(walker->mono, &remote, start, end);
	}
}

bool runtime_walker_active(const struct runtime_walker *walker)
{
	return walker->kind != RUNTIME_NONE;
}

enum runtime_step runtime_walker_step(struct runtime_walker *walker, struct runtime_frame *frame,
				      const struct runtime_stack *stack,
				      struct runtime_methods *methods)
{
	enum runtime_step result = RUNTIME_NOT_MINE;

	if (walker->hotspot) {
		result = hotspot_step(walker->hotspot, frame, stack, methods);
		if (walker->hotspot->refusal)
			give_up(walker, walker->hotspot->refusal);
	}
	if (walker->mono && result == RUNTIME_NOT_MINE)
		result = mono_step(walker->mono, frame, stack, methods);
	return result;
}

void runtime_walker_threads(struct runtime_walker *walker, thread_visitor *visit, void *data)
{
	if (walker->hotspot)
		hotspot_threads(walker->hotspot, visit, data);
}

const char *runtime_walker_note(const struct runtime_walker *walker)
{
	return walker->note;
}
