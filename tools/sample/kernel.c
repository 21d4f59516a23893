// SPDX-License-Identifier: MIT
#include "tools/sample/kernel.h"

#include <stdio.h>
#include <stdlib.h>

#include "tools/profile/profile.h"
#include "tools/symbols/symbols.h"
#include "tools/util/task.h"

/* The list gives no sizes. Code further than this from a symbol has none of its own. */
#define FUNCTION_SIZE_MAX (1 << 20)

struct entry {
	uint64_t address;
	char *text;	   /* "name" or "name\t[module]" */
	uint32_t function; /* plus one */
};

struct kernel_symbols {
	GThread *reader; /* the kernel takes tens of milliseconds to print its list */
	char *text;
	GArray *entries;
};

static int by_address(const void *a, const void *b)
{
	const struct entry *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

static void *read_list(void *data)
{
	struct kernel_symbols *symbols = data;
	FILE *file = fopen("/proc/kallsyms", "re");
	char buffer[16384], *rest, *line;
	size_t room = 0;

	symbols->entries = g_array_new(false, false, sizeof(struct entry));
	if (file)
		setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	if (file && getdelim(&symbols->text, &room, '\0', file) < 0)
		g_clear_pointer(&symbols->text, free);
	g_clear_pointer(&file, fclose);
	for (rest = symbols->text; (line = strsep(&rest, "\n"));) {
		struct entry entry = { .address = strtoull(line, &line, 16) };

		if (!entry.address || strlen(line) < 4 || !strchr("tTwW", line[1]) ||
		    g_str_has_prefix(line + 3, "__pfx_") || g_str_has_prefix(line + 3, "__cfi_"))
			continue;
		entry.text = line + 3;
		g_array_append_val(symbols->entries, entry);
	}
	g_array_sort(symbols->entries, by_address);
	return NULL;
}

struct kernel_symbols *kernel_symbols_new(void)
{
	struct kernel_symbols *symbols = g_new0(struct kernel_symbols, 1);

	symbols->reader = task_start_thread("percall-kernel", read_list, symbols, NULL);
	if (!symbols->reader)
		read_list(symbols);
	return symbols;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	g_clear_pointer(&symbols->reader, g_thread_join);
	g_array_unref(symbols->entries);
	free(symbols->text);
	g_free(symbols);
}

static uint32_t intern(struct profile *names, const char *module, const char *linkage)
{
	struct symbol_name name = symbol_demangle(linkage);
	uint32_t id =
		profile_function(names, profile_module(names, module, ""), name.name, NULL, 0);

	names->functions[id].flags |= FUNCTION_KERNEL;
	return id;
}

uint32_t kernel_intern(struct kernel_symbols *symbols, uint64_t address, struct profile *names)
{
	struct entry *entries, *entry;
	size_t low = 0, high;

	g_clear_pointer(&symbols->reader, g_thread_join);
	entries = (struct entry *)symbols->entries->data;
	high = symbols->entries->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (entries[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || address - entries[low - 1].address > FUNCTION_SIZE_MAX)
		return intern(names, "[kernel]", "[kernel]");

	entry = &entries[low - 1];
	if (!entry->function) {
		char *module = entry->text, *linkage = strsep(&module, "\t");

		if (g_str_has_suffix(linkage, ".cold"))
			*strrchr(linkage, '.') = '\0';
		entry->function = 1 + intern(names, module ?: "[kernel]", linkage);
	}
	return entry->function - 1;
}

bool kernel_replaces_program(const char *name)
{
	return !strcmp(name, "do_exit") || strstr(name, "execve");
}
