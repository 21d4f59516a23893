// SPDX-License-Identifier: MIT
#include "lib/record/module.h"
#include "lib/record/memory.h"
#include "lib/record/process.h"
#include "lib/record/tree.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

static char program[PATH_MAX];

static struct segment_module *module_number(struct segment_header *header, uint32_t number)
{
	return (void *)((char *)header + header->modules[number]);
}

static uint32_t known_module(struct segment_header *header, uintptr_t address)
{
	for (uint32_t i = __atomic_load_n(&header->nr_modules, __ATOMIC_ACQUIRE); i--;) {
		const struct segment_module *module = module_number(header, i);

		if (address >= module->start && address < module->end && !module->unloaded)
			return header->modules[i];
	}
	return 0;
}

static void copy_build_id(struct segment_module *module, const char *notes, size_t bytes)
{
	while (bytes > sizeof(ElfW(Nhdr))) {
		const ElfW(Nhdr) *note = (const void *)notes;
		size_t head = sizeof(*note) + ((note->n_namesz + 3UL) & -4UL);
		size_t whole = head + ((note->n_descsz + 3UL) & -4UL);

		if (whole > bytes)
			return;
		if (note->n_type == NT_GNU_BUILD_ID && note->n_descsz <= sizeof(module->build_id)) {
			memcpy(module->build_id, notes + head, note->n_descsz);
			module->build_id_bytes = note->n_descsz;
		}
		notes += whole;
		bytes -= whole;
	}
}

/* The bounds are taken from the file's own headers: the loader may know it in pieces. */
static void read_headers(struct segment_module *module, const struct dl_find_object *object)
{
	const ElfW(Ehdr) *file = object->dlfo_map_start;
	const ElfW(Phdr) *parts = (const void *)getauxval(AT_PHDR);
	size_t count = getauxval(AT_PHNUM);

	if (object->dlfo_link_map->l_name[0]) {
		if (memcmp(file->e_ident, ELFMAG, SELFMAG) != 0)
			return;
		parts = (const void *)((const char *)file + file->e_phoff);
		count = file->e_phnum;
	}
	for (size_t i = 0; i < count; i++) {
		uintptr_t start = module->bias + parts[i].p_vaddr;

		if (parts[i].p_type == PT_NOTE)
			copy_build_id(module, (const char *)start, parts[i].p_filesz);
		if (parts[i].p_type == PT_LOAD && start < module->start)
			module->start = start;
		if (parts[i].p_type == PT_LOAD && start + parts[i].p_memsz > module->end)
			module->end = start + parts[i].p_memsz;
	}
}

/* Writes the absolute path for @name, which is zeroed. */
static void make_absolute(char path[PATH_MAX], const char *name)
{
	long length = name[0] == '/' ? 0 : syscall(SYS_getcwd, path, PATH_MAX - 1);

	if (length > 0)
		path[length - 1] = '/';
	else
		length = 0;
	memcpy(path + length, name, strnlen(name, PATH_MAX - 1 - length));
}

/* Found at load, before the program can change its root or its directory. */
__attribute__((constructor(101))) static void find_program(void)
{
	/* With no loader of its own it may be the loader itself, started by hand on a program. */
	if (!program[0] &&
	    (!getauxval(AT_BASE) ||
	     syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, PATH_MAX - 1) < 0))
		make_absolute(program, (const char *)getauxval(AT_EXECFN));
}

static void add_module(struct segment_header *header, struct segment_module *found)
{
	size_t bytes = sizeof(*found) + strlen(found->path) + 1;
	uint32_t offset;

	/* A plug-in that is loaded over and over usually lands in the same place. */
	found->unloaded = true;
	for (uint32_t i = 0; i < header->nr_modules; i++) {
		struct segment_module *module = module_number(header, i);

		if (!memcmp(module, found, sizeof(*found)) && !strcmp(module->path, found->path)) {
			module->unloaded = false;
			return;
		}
	}
	found->unloaded = false;

	if (header->nr_modules == SEGMENT_MAX_MODULES)
		return;
	offset = percall_memory_shared(header, bytes, MEMORY_COUNTS);
	if (!offset)
		return;
	memcpy((char *)header + offset, found, bytes);
	header->modules[header->nr_modules] = offset;
	__atomic_store_n(&header->nr_modules, header->nr_modules + 1, __ATOMIC_RELEASE);
}

struct request {
	uintptr_t address;
	const struct record_way *way;
};

static void look_up_module(void *context)
{
	const struct request *request = context;
	struct record_process *process = percall_process;
	struct dl_find_object object;
	struct segment_module *found;

	if (_dl_find_object((void *)request->address, &object))
		return;
	if (request->way && request->way->meet)
		request->way->meet(object.dlfo_link_map);
	found = percall_memory_map(sizeof(*found) + PATH_MAX);
	if (!found)
		return;
	found->start = (uintptr_t)object.dlfo_map_start;
	found->end = (uintptr_t)object.dlfo_map_end;
	found->bias = object.dlfo_link_map->l_addr;
	find_program();
	make_absolute(found->path,
		      object.dlfo_link_map->l_name[0] ? object.dlfo_link_map->l_name : program);
	read_headers(found, &object);

	percall_process_lock(&process->lock);
	if (!known_module(process->header, request->address))
		add_module(process->header, found);
	percall_process_unlock(&process->lock);
	percall_memory_unmap(found, sizeof(*found) + PATH_MAX);
}

uint32_t percall_module_at(const struct record_thread *thread, uintptr_t address)
{
	uint32_t module = known_module(thread->header, address);

	if (module)
		return module;
	percall_shield_for(thread->header, look_up_module,
			   &(struct request){ address, thread->way });
	return known_module(thread->header, address);
}

void percall_record_unloaded(void)
{
	struct record_process *process = percall_process;
	struct segment_header *header = process ? process->header : NULL;
	struct dl_find_object object;

	for (uint32_t i = 0; header && i < header->nr_modules; i++) {
		struct segment_module *module = module_number(header, i);

		if (module->unloaded || !_dl_find_object((void *)module->start, &object))
			continue;
		module->unloaded = true;
		header->unloads++;
		percall_tree_forget(header, module->start, module->end);
	}
}
