// SPDX-License-Identifier: MIT
/* Merges every account of where functions lie into one sorted table. */
#include <inttypes.h>

#include "tools/symbols/binary.h"
#include "tools/symbols/ehframe.h"
#include "tools/util/intern.h"

/* An entry of an ELF symbol table that may name code. */
struct candidate {
	struct symbol symbol;
	uint64_t section_end;
	uint32_t file;	/* which source file a local symbol is from; 0 for a global one */
	uint32_t rank;	/* of aliases, the lowest wins */
	bool secondary; /* it is declared the way that aliases are, whatever its name */
};

static Elf_Scn *section_of_type(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	}
	return NULL;
}

/* Prefers the name that a programmer would write: malloc to __libc_malloc, free to cfree. */
static uint32_t rank_of(const GElf_Sym *entry, const char *name, bool outdated)
{
	return !entry->st_size << 27 | (GELF_ST_BIND(entry->st_info) == STB_LOCAL) << 26 |
	       outdated << 25 | !!fragment_stem(name) << 24 | MIN(strspn(name, "_"), 3) << 20 |
	       MIN(strlen(name), 0xfffff);
}

static bool read_candidates(struct binary *binary, Elf *elf, GElf_Word type, GArray *candidates)
{
	GElf_Shdr header = {}, text = {}, unused;
	Elf_Data *table = elf_getdata(section_of_type(elf, type, &header), NULL);
	Elf_Data *strings = table ? elf_getdata(elf_getscn(elf, header.sh_link), NULL) : NULL;
	Elf_Data *versions = NULL;
	size_t text_index = SHN_UNDEF;
	uint32_t file = 1;
	GElf_Sym entry;
	char *names;

	if (!strings || !strings->d_buf)
		return false;
	if (type == SHT_DYNSYM)
		versions = elf_getdata(section_of_type(elf, SHT_GNU_versym, &unused), NULL);

	/* A copy, which is sure to be ended. */
	names = g_string_chunk_insert_len(binary->strings, strings->d_buf, strings->d_size);

	for (int i = 1; gelf_getsym(table, i, &entry); i++) {
		int kind = GELF_ST_TYPE(entry.st_info);
		const char *name, *version;
		struct candidate candidate;
		GElf_Versym version_index = 0;
		bool outdated;

		file += kind == STT_FILE;
		if ((kind != STT_FUNC && kind != STT_GNU_IFUNC && kind != STT_NOTYPE) ||
		    entry.st_shndx == SHN_UNDEF || entry.st_name >= strings->d_size)
			continue;
		if (entry.st_shndx != text_index) {
			text_index = entry.st_shndx;
			if (!gelf_getshdr(elf_getscn(elf, text_index), &text))
				text.sh_flags = 0;
		}
		name = names + entry.st_name;
		if (!(text.sh_flags & SHF_EXECINSTR) ||
		    entry.st_value - text.sh_addr >= text.sh_size || !*name || *name == '$' ||
		    *name == '.')
			continue;

		version = strchr(name, '@');
		if (version)
			name = g_string_chunk_insert_len(binary->strings, name, version - name);
		if (versions)
			gelf_getversym(versions, i, &version_index);
		outdated = (version && version[1] != '@') || version_index & 0x8000;
		candidate = (struct candidate){
			.symbol.address = entry.st_value,
			.symbol.size =
				MIN(entry.st_size, text.sh_addr + text.sh_size - entry.st_value),
			.symbol.linkage = name,
			.symbol.flags = kind == STT_GNU_IFUNC ? SYMBOL_IFUNC : 0,
			.section_end = text.sh_addr + text.sh_size,
			.file = GELF_ST_BIND(entry.st_info) == STB_LOCAL ? file : 0,
			.rank = rank_of(&entry, name, outdated),
			.secondary = outdated || !entry.st_size || kind != STT_FUNC ||
				     (GELF_ST_BIND(entry.st_info) == STB_WEAK && !is_mangled(name)),
		};
		g_array_append_val(candidates, candidate);
	}
	return true;
}

static int by_address(const void *a, const void *b)
{
	const struct symbol *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

static int by_address_and_rank(const void *a, const void *b)
{
	const struct candidate *left = a, *right = b;

	return by_address(a, b) ?:
				  (int)(left->rank - right->rank) ?:
				  strcmp(left->symbol.linkage, right->symbol.linkage);
}

static const struct symbol *covering(const struct symbol *symbols, size_t count, uint64_t address)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low && address - symbols[low - 1].address < symbols[low - 1].size)
		return &symbols[low - 1];
	return NULL;
}

/* Keeps one name for each address, and gives labels without a size the best that is known. */
static GArray *choose(const GArray *candidates, const GArray *frames)
{
	GArray *symbols = g_array_sized_new(false, false, sizeof(struct symbol), candidates->len);
	const struct candidate *all = (const struct candidate *)candidates->data;
	uint64_t covered = 0;

	for (size_t i = 0; i < candidates->len; i++) {
		struct symbol symbol = all[i].symbol;
		const struct symbol *frame;

		if ((i && symbol.address == all[i - 1].symbol.address) ||
		    (!symbol.size && symbol.address < covered))
			continue;
		if (!symbol.size) {
			frame = covering((struct symbol *)frames->data, frames->len,
					 symbol.address);
			if (frame && frame->address == symbol.address)
				symbol.size = frame->size;
		}
		covered = MAX(covered, symbol.address + symbol.size);
		if (!symbol.size) {
			symbol.size = all[i].section_end - symbol.address;
			symbol.flags |= SYMBOL_UNSIZED;
		}
		g_array_append_val(symbols, symbol);
	}
	return symbols;
}

/* Adds to @symbols each of @extra that starts in a gap. Both are sorted. Frees both. */
static GArray *fill_gaps(GArray *symbols, GArray *extra)
{
	GArray *merged = g_array_sized_new(false, false, sizeof(struct symbol), symbols->len);
	struct symbol *last = NULL;
	size_t i = 0, j = 0;

	while (i < symbols->len || j < extra->len) {
		bool filler = i == symbols->len ||
			      (j < extra->len &&
			       g_array_index(extra, struct symbol, j).address <
				       g_array_index(symbols, struct symbol, i).address);
		const struct symbol *next = filler ? &g_array_index(extra, struct symbol, j++)
						   : &g_array_index(symbols, struct symbol, i++);

		if (last && next->address - last->address < last->size) {
			if (next->address == last->address ||
			    (filler && !(last->flags & SYMBOL_UNSIZED)))
				continue;
			last->size = next->address - last->address;
			if (last->linkage)
				last->flags |= SYMBOL_UNSIZED;
		}
		g_array_append_vals(merged, next, 1);
		last = &g_array_index(merged, struct symbol, merged->len - 1);
	}
	g_array_unref(symbols);
	g_array_unref(extra);
	return merged;
}

struct unnamed {
	const struct binary *binary;
	GArray *symbols;
};

static void add_unnamed(void *data, const struct eh_entry *entry)
{
	const struct symbol symbol = { .address = entry->start,
				       .size = entry->size,
				       .flags = SYMBOL_UNNAMED };
	const struct unnamed *unnamed = data;

	if (symbol.size && binary_bytes(unnamed->binary, symbol.address, symbol.size))
		g_array_append_val(unnamed->symbols, symbol);
}

static void eh_frame_symbols(const struct binary *binary, GArray *symbols)
{
	eh_frame_each(binary, add_unnamed, &(struct unnamed){ binary, symbols });
}

static GArray *collect(void (*source)(const struct binary *, GArray *), const struct binary *binary)
{
	GArray *symbols = g_array_new(false, false, sizeof(struct symbol));

	source(binary, symbols);
	g_array_sort(symbols, by_address);
	return symbols;
}

static struct symbol *symbol_of(struct binary *binary, const struct candidate *candidate)
{
	return (struct symbol *)covering(binary->symbols, binary->symbol_count,
					 candidate->symbol.address);
}

/* Static functions share names, so a fragment goes to the one from its own source file. */
static void adopt_fragments(struct binary *binary, GArray *candidates)
{
	g_autoptr(GHashTable) wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							     (GDestroyNotify)g_ptr_array_unref);
	struct candidate *all = (struct candidate *)candidates->data;

	for (size_t i = 0; i < candidates->len; i++) {
		size_t length = all[i].file ? fragment_stem(all[i].symbol.linkage) : 0;
		struct symbol *symbol = length ? symbol_of(binary, &all[i]) : NULL;
		g_autofree char *stem = NULL;
		GPtrArray *fragments;

		/* An empty part has the address of whatever follows it. */
		if (!symbol || symbol->linkage != all[i].symbol.linkage)
			continue;
		symbol->flags |= SYMBOL_FRAGMENT;
		stem = g_strndup(all[i].symbol.linkage, length);
		fragments = g_hash_table_lookup(wanted, stem);
		if (!fragments) {
			fragments = g_ptr_array_new();
			g_hash_table_insert(wanted, g_steal_pointer(&stem), fragments);
		}
		g_ptr_array_add(fragments, &all[i]);
	}
	for (size_t i = 0; i < candidates->len && g_hash_table_size(wanted); i++) {
		GPtrArray *fragments = g_hash_table_lookup(wanted, all[i].symbol.linkage);
		const struct symbol *owner = fragments ? symbol_of(binary, &all[i]) : NULL;

		for (size_t j = 0; owner && j < fragments->len; j++) {
			struct candidate *fragment = fragments->pdata[j];
			struct symbol *symbol = symbol_of(binary, fragment);
			bool same_file = fragment->file == all[i].file;

			/* Its rank is free by now, and remembers that the match is settled. */
			if (fragment->rank &&
			    (same_file || !all[i].file || symbol->owner == symbol))
				symbol->owner = owner;
			if (same_file)
				fragment->rank = 0;
		}
	}
}

/* Notes the other functions that a linker or compiler has folded into each, for being identical. */
static void find_folded(struct binary *binary, const GArray *candidates)
{
	const struct candidate *all = (const struct candidate *)candidates->data, *best = all;

	for (size_t i = 1; i < candidates->len; i++) {
		const struct candidate *other = &all[i];

		if (other->symbol.address != best->symbol.address)
			best = other;
		else if (!best->secondary && !other->secondary &&
			 other->symbol.size == best->symbol.size)
			folded_consider(binary, &best->symbol, other->symbol.linkage);
	}
}

/* It leaves out what .dynsym has. */
static bool read_mini_debug(struct binary *binary, GArray *candidates)
{
	g_autofree char *image = NULL;
	Elf *elf = mini_debug_file(binary, &image);
	bool found = read_candidates(binary, elf, SHT_SYMTAB, candidates);

	elf_end(elf);
	if (found)
		read_candidates(binary, binary->elf, SHT_DYNSYM, candidates);
	return found;
}

static void read_symbols(struct binary *binary)
{
	g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
	GArray *frames = collect(eh_frame_symbols, binary);
	GArray *go = collect(go_symbols, binary);
	GArray *symbols;

	if (!read_candidates(binary, binary->elf, SHT_SYMTAB, candidates) && !go->len)
		binary->stripped =
			!read_candidates(binary, debug_file(binary), SHT_SYMTAB, candidates) &&
			!read_mini_debug(binary, candidates);
	if (!candidates->len)
		read_candidates(binary, binary->elf, SHT_DYNSYM, candidates);
	g_array_sort(candidates, by_address_and_rank);

	symbols = fill_gaps(choose(candidates, frames), go);
	/* The stubs come first, since mold has symbols of its own for them. */
	symbols = fill_gaps(collect(plt_symbols, binary), symbols);
	symbols = fill_gaps(symbols, frames);

	binary->symbol_count = symbols->len;
	binary->symbols = (struct symbol *)g_array_free(symbols, false);
	binary->names = g_new0(struct symbol_name, binary->symbol_count);
	for (size_t i = 0; i < binary->symbol_count; i++)
		binary->symbols[i].owner = &binary->symbols[i];
	find_folded(binary, candidates);
	adopt_fragments(binary, candidates);
}

const struct symbol *binary_symbols(struct binary *binary, size_t *count)
{
	if (!binary->symbols_read) {
		binary->symbols_read = true;
		read_symbols(binary);
	}
	*count = binary->symbol_count;
	return binary->symbols;
}

bool binary_is_stripped(struct binary *binary)
{
	size_t count;

	binary_symbols(binary, &count);
	return binary->stripped;
}

const struct symbol *binary_symbol_at(struct binary *binary, uint64_t address)
{
	size_t count;
	const struct symbol *symbols = binary_symbols(binary, &count);

	return covering(symbols, count, address);
}

static uint64_t lookup_in(Elf *elf, GElf_Word type, const char *linkage)
{
	GElf_Shdr header = {};
	Elf_Data *table = elf_getdata(section_of_type(elf, type, &header), NULL);
	GElf_Sym entry;

	for (int i = 1; table && gelf_getsym(table, i, &entry); i++) {
		if (entry.st_shndx != SHN_UNDEF &&
		    !g_strcmp0(elf_strptr(elf, header.sh_link, entry.st_name), linkage))
			return entry.st_value;
	}
	return 0;
}

uint64_t binary_lookup(struct binary *binary, const char *linkage)
{
	return lookup_in(binary->elf, SHT_DYNSYM, linkage)
		       ?: lookup_in(binary->elf, SHT_SYMTAB, linkage);
}

const char *offset_name(const struct binary *binary, uint64_t address)
{
	g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, binary_name(binary), address);

	return intern_string(name);
}

struct symbol_name binary_symbol_name(struct binary *binary, const struct symbol *symbol)
{
	const struct symbol *owner = symbol->owner;
	struct symbol_name *name = &binary->names[owner - binary->symbols];

	if (!name->name)
		*name = owner->linkage ? folded_name(binary, owner)
				       : source_name(binary, owner->address);
	if (!name->name)
		name->name = offset_name(binary, owner->address);
	return *name;
}
