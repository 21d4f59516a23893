// SPDX-License-Identifier: MIT
/* Finds the objects and dynamic symbols of a running process. Its memory is never trusted. */
#include "tools/inject/target.h"
#include "tools/util/proc.h"

#include <elf.h>
#include <unistd.h>

#define MAX_SEGMENTS 32
#define MAX_DYNAMIC 512
#define MAX_CHAIN 256
#define MAX_STRINGS_BYTES (16 << 20)

static void read_dynamic(const struct target *target, struct object *object,
			 const Elf64_Phdr *segment)
{
	Elf64_Dyn entries[MAX_DYNAMIC];
	size_t count = MIN(segment->p_memsz / sizeof(*entries), MAX_DYNAMIC);
	uint64_t soname = 0;

	if (!memory_read(target->memory, object->bias + segment->p_vaddr, entries,
			 count * sizeof(*entries)))
		return;
	for (size_t i = 0; i < count && entries[i].d_tag != DT_NULL; i++) {
		uint64_t value = entries[i].d_un.d_val;
		/* glibc relocates these in place, and other loaders do not. */
		uint64_t address = value < object->start ? value + object->bias : value;

		if (entries[i].d_tag == DT_SYMTAB)
			object->symbols = address;
		else if (entries[i].d_tag == DT_STRTAB)
			object->strings = address;
		else if (entries[i].d_tag == DT_STRSZ)
			object->strings_bytes = value;
		else if (entries[i].d_tag == DT_GNU_HASH)
			object->hash = address;
		else if (entries[i].d_tag == DT_SONAME)
			soname = value;
	}
	if (soname)
		memory_read_string(target->memory, object->strings + soname, object->soname,
				   sizeof(object->soname));
}

static void add_object(struct target *target, uint64_t start)
{
	struct object object = { .start = start };
	Elf64_Phdr segments[MAX_SEGMENTS];
	bool first = true;
	Elf64_Ehdr file;

	if (!memory_read(target->memory, start, &file, sizeof(file)) ||
	    memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64 ||
	    file.e_phnum > MAX_SEGMENTS ||
	    !memory_read(target->memory, start + file.e_phoff, segments,
			 file.e_phnum * sizeof(*segments)))
		return;
	for (const Elf64_Phdr *segment = segments; segment < segments + file.e_phnum; segment++) {
		uint64_t address;

		if (segment->p_type == PT_DYNAMIC)
			read_dynamic(target, &object, segment);
		if (segment->p_type != PT_LOAD)
			continue;
		if (first)
			object.bias = start - (segment->p_vaddr - segment->p_offset);
		first = false;
		address = object.bias + segment->p_vaddr;
		if (segment->p_flags & PF_X) {
			object.code_start = object.code_start ?: address;
			object.code_end = address + segment->p_memsz;
		} else if (segment->p_flags & PF_W) {
			object.data_end = address + segment->p_memsz;
		}
	}
	g_array_append_val(target->objects, object);
}

/* A library that the program has mapped as data, to read its symbols, has no code to run. */
static void drop_unloaded(struct target *target)
{
	for (unsigned int i = target->objects->len; i--;) {
		const struct object *object = &g_array_index(target->objects, struct object, i);
		const struct region *code = target_region(target, object->code_end - 1);

		if (!code || !code->executable)
			g_array_remove_index(target->objects, i);
	}
}

bool target_open(struct target *target, pid_t pid, GError **error)
{
	struct region region;
	char *rest;

	*target = (struct target){ .pid = pid, .image = proc_image(pid) };
	target->memory = inject_open_memory(pid, error);
	if (target->memory < 0)
		return false;
	target->regions = g_array_new(false, false, sizeof(struct region));
	target->objects = g_array_new(false, false, sizeof(struct object));
	for (rest = target->maps = proc_maps(pid); proc_next_region(&rest, &region);) {
		g_array_append_val(target->regions, region);
		if (!region.offset && !region.shared && *region.path == '/' &&
		    (!g_str_has_prefix(region.path, "/dev/") ||
		     g_str_has_prefix(region.path, "/dev/shm/")))
			add_object(target, region.start);
	}
	drop_unloaded(target);
	return true;
}

void target_close(struct target *target)
{
	if (target->memory < 0)
		return;
	close(target->memory);
	g_array_unref(target->regions);
	g_array_unref(target->objects);
	g_free(target->maps);
	target->memory = -1;
}

const struct region *target_region(const struct target *target, uint64_t address)
{
	for (unsigned int i = 0; i < target->regions->len; i++) {
		const struct region *region = &g_array_index(target->regions, struct region, i);

		if (address >= region->start && address < region->end)
			return region;
	}
	return NULL;
}

const struct object *target_object(const struct target *target, const char *soname)
{
	/* Of two copies, the first to be loaded has the higher address. */
	for (unsigned int i = target->objects->len; i--;) {
		const struct object *object = &g_array_index(target->objects, struct object, i);

		if (!strcmp(object->soname, soname))
			return object;
	}
	return NULL;
}

const struct object *target_object_at(const struct target *target, uint64_t pc)
{
	for (unsigned int i = 0; i < target->objects->len; i++) {
		const struct object *object = &g_array_index(target->objects, struct object, i);

		if (pc >= object->code_start && pc < object->code_end)
			return object;
	}
	return NULL;
}

static uint32_t read_word(const struct target *target, uint64_t table, uint64_t index)
{
	uint32_t word;

	return memory_read(target->memory, table + index * sizeof(word), &word, sizeof(word)) ? word
											      : 0;
}

uint64_t target_symbol(const struct target *target, const struct object *object, const char *name)
{
	struct {
		uint32_t nr_buckets, first_symbol, nr_bloom_words, bloom_shift;
	} table;
	uint32_t hash = 5381, index;
	uint64_t buckets;

	if (!object || !memory_read(target->memory, object->hash, &table, sizeof(table)) ||
	    !table.nr_buckets)
		return 0;
	for (const char *at = name; *at; at++)
		hash = hash * 33 + (unsigned char)*at;
	buckets = object->hash + sizeof(table) + table.nr_bloom_words * sizeof(uint64_t);
	index = read_word(target, buckets, hash % table.nr_buckets);

	for (int i = 0; index >= table.first_symbol && i < MAX_CHAIN; i++, index++) {
		uint32_t link =
			read_word(target, buckets, table.nr_buckets + index - table.first_symbol);
		char found[256];
		Elf64_Sym symbol;

		if ((link | 1) == (hash | 1) &&
		    memory_read(target->memory, object->symbols + index * sizeof(symbol), &symbol,
				sizeof(symbol))) {
			memory_read_string(target->memory, object->strings + symbol.st_name, found,
					   sizeof(found));
			if (symbol.st_shndx != SHN_UNDEF && !strcmp(found, name))
				return object->bias + symbol.st_value;
		}
		if (link & 1)
			break;
	}
	return 0;
}

uint64_t inject_find_symbol(pid_t pid, const char *soname, const char *symbol)
{
	struct target target;
	uint64_t address;

	if (!target_open(&target, pid, NULL))
		return 0;
	address = target_symbol(&target, target_object(&target, soname), symbol);
	target_close(&target);
	return address;
}

/* A name may be the end of a longer one, so only what follows it is known. */
static bool has_name(const struct target *target, const struct object *object, const char *name)
{
	size_t size = MIN(object->strings_bytes, MAX_STRINGS_BYTES);
	g_autofree char *strings = g_malloc(size + 1);

	size = memory_read_some(target->memory, object->strings, strings, size);
	return memmem(strings, size, name, strlen(name) + 1);
}

bool inject_imports(pid_t pid, const char *symbol)
{
	struct target target;
	bool found = false;

	if (!target_open(&target, pid, NULL))
		return false;
	for (unsigned int i = 0; !found && i < target.objects->len; i++) {
		const struct object *object = &g_array_index(target.objects, struct object, i);

		found = !g_str_has_prefix(object->soname, "libpercall") &&
			!target_symbol(&target, object, symbol) &&
			has_name(&target, object, symbol);
	}
	target_close(&target);
	return found;
}
