// SPDX-License-Identifier: MIT
/* Follows the code that a process maps. */
#include "tools/symbols/maps.h"

#include <unistd.h>

#include "tools/symbols/binary.h"
#include "tools/util/intern.h"
#include "tools/util/proc.h"

/* The index of the first mapping that ends after @address. */
static size_t first_after(const struct maps *maps, uint64_t address)
{
	size_t low = 0, high = maps->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (maps->mappings[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct mapping *maps_find(const struct maps *maps, uint64_t address)
{
	size_t at = first_after(maps, address);

	return at < maps->count && maps->mappings[at].start <= address ? &maps->mappings[at] : NULL;
}

static bool is_file(const char *path)
{
	return path[0] == '/' && path[1] != '/';
}

static void find_binary(const struct maps *maps, struct mapping *mapping, pid_t pid)
{
	mapping->binary = NULL;
	if (is_file(mapping->path))
		mapping->binary = binary_open_loaded(pid, mapping->path, mapping->inode,
						     maps->names_only, NULL);
	else if (!strcmp(mapping->path, "[vdso]") && mapping->start > UINT32_MAX)
		mapping->binary = binary_vdso();
	if (mapping->binary &&
	    !binary_bias(mapping->binary, mapping->start, mapping->offset, &mapping->bias))
		mapping->binary = NULL;
}

/* They point into @text. */
static GArray *regions_of(char *text)
{
	GArray *regions = g_array_new(false, false, sizeof(struct region));
	struct region region;

	while (proc_next_region(&text, &region))
		g_array_append_val(regions, region);
	return regions;
}

/* The first data after @address, if it comes from a file and is not that file's start; or NULL. */
static const struct region *data_after(const GArray *regions, uint64_t address)
{
	for (size_t i = 0; i < regions->len; i++) {
		const struct region *region = &g_array_index(regions, struct region, i);

		if (region->start >= address && region->readable && !region->executable)
			return region->offset && !region->shared && is_file(region->path) ? region
											  : NULL;
	}
	return NULL;
}

/*
 * Programs copy their code to anonymous memory at the same address, to get huge pages. The data
 * that follows it stays where it was, and tells which file belongs there.
 */
static void find_moved_code(struct mapping *mapping, pid_t pid, const GArray *regions)
{
	const struct region *data = data_after(regions, mapping->end);
	struct binary *binary = data ? binary_open_in(pid, data->path, data->inode, NULL) : NULL;

	for (size_t i = 1; binary && i < binary->load_count; i++) {
		const GElf_Phdr *code = &binary->loads[i - 1], *next = &binary->loads[i];
		uint64_t bias = data->start - data->offset - (next->p_vaddr - next->p_offset);

		if (!(code->p_flags & PF_X) ||
		    next->p_offset - data->offset >= (uint64_t)getpagesize() ||
		    mapping->end <= bias + code->p_vaddr ||
		    mapping->start >= bias + code->p_vaddr + code->p_filesz)
			continue;
		mapping->binary = binary;
		mapping->bias = bias;
		mapping->path = intern_string(data->path);
		mapping->inode = data->inode;
		mapping->offset = mapping->start - bias - (code->p_vaddr - code->p_offset);
	}
}

/* JITs map code all the time, so without @regions we look only where a binary was before. */
static void identify(const struct maps *maps, struct mapping *mapping, pid_t pid,
		     const GArray *regions)
{
	const struct mapping *old = maps_find(maps, mapping->start);

	find_binary(maps, mapping, pid);
	if (!mapping->binary && regions) {
		find_moved_code(mapping, pid, regions);
	} else if (!mapping->binary && old && old->binary) {
		g_autofree char *text = proc_maps(pid);
		g_autoptr(GArray) fresh = regions_of(text);

		find_moved_code(mapping, pid, fresh);
	}
}

static void add(struct maps *maps, pid_t pid, const struct mapping *mapping, const GArray *regions)
{
	size_t first = first_after(maps, mapping->start), last = first, count = 0;
	const struct mapping *old = maps_find(maps, mapping->start);
	const char *path = intern_string(mapping->path);
	struct mapping pieces[3];

	if (mapping->start >= mapping->end ||
	    (old && old->end >= mapping->end && old->path == path && old->inode == mapping->inode &&
	     old->start - old->offset == mapping->start - mapping->offset))
		return;
	while (last < maps->count && maps->mappings[last].start < mapping->end)
		last++;

	if (old && old->start < mapping->start) {
		pieces[count] = *old;
		pieces[count++].end = mapping->start;
	}
	pieces[count] = *mapping;
	pieces[count].path = path;
	identify(maps, &pieces[count++], pid, regions);
	if (last > first && maps->mappings[last - 1].end > mapping->end) {
		pieces[count] = maps->mappings[last - 1];
		pieces[count].offset += mapping->end - pieces[count].start;
		pieces[count++].start = mapping->end;
	}

	maps->mappings = g_renew(struct mapping, maps->mappings, maps->count + count);
	memmove(maps->mappings + first + count, maps->mappings + last,
		(maps->count - last) * sizeof(*pieces));
	memcpy(maps->mappings + first, pieces, count * sizeof(*pieces));
	maps->count += count - (last - first);
}

void maps_add(struct maps *maps, pid_t pid, const struct mapping *mapping)
{
	add(maps, pid, mapping, NULL);
}

bool maps_read(struct maps *maps, pid_t pid)
{
	return maps_read_between(maps, pid, 0, UINT64_MAX);
}

bool maps_read_between(struct maps *maps, pid_t pid, uint64_t low, uint64_t high)
{
	g_autofree char *text = proc_maps_until(pid, high);
	g_autoptr(GArray) regions = regions_of(text);

	for (size_t i = 0; i < regions->len; i++) {
		const struct region region = g_array_index(regions, struct region, i);
		const struct mapping mapping = { .start = region.start,
						 .end = region.end,
						 .offset = region.offset,
						 .inode = region.inode,
						 .path = region.path };

		if (region.executable && region.start >= low && region.start <= high)
			add(maps, pid, &mapping, regions);
	}
	return text;
}

void maps_copy(struct maps *to, const struct maps *from)
{
	g_free(to->mappings);
	to->mappings = g_memdup2(from->mappings, from->count * sizeof(*from->mappings));
	to->count = from->count;
}

void maps_clear(struct maps *maps)
{
	g_free(maps->mappings);
	*maps = (struct maps){};
}
