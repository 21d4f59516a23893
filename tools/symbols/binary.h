/* SPDX-License-Identifier: MIT */
/* What the files of the symbol reader share. Everyone else includes symbols.h. */
#ifndef TOOLS_SYMBOLS_BINARY_H
#define TOOLS_SYMBOLS_BINARY_H

#include "tools/symbols/symbols.h"

struct region;
struct source_index;
struct stat;

/* Go's function table. The offsets count from @bytes; @count is 0 if there is none. */
struct go_table {
	const uint8_t *bytes;
	uint64_t size, count, text;
	uint64_t names, values, functions;
	unsigned int instruction_size;
};

struct binary {
	char *path;
	const char *real_path; /* with no symbolic links */
	char *build_id;
	GStringChunk *strings; /* the symbols' names */
	char *copy;	       /* of the file, if @elf reads that and not a mapping */
	Elf *elf;
	bool from_memory; /* only what the loader maps could be read */
	bool altered;	  /* and its code there may differ from the file's */
	GElf_Phdr *loads;
	size_t load_count;
	struct go_table go;

	pid_t foreign_root; /* its process, if that has a root directory of its own; else 0 */
	Elf *debug;	    /* the separate debug file */
	const char *debug_path;
	Elf *package; /* of split units */
	bool debug_sought, package_sought;

	struct symbol *symbols;
	struct symbol_name *names; /* beside the symbols; filled in on demand */
	size_t symbol_count;
	GHashTable *by_linkage; /* made on demand; clones are under their original's name */
	GHashTable *folded;	/* an address -> the linker's names of the other functions there */
	bool symbols_read, stripped;

	struct source_index *source;
};

/* Takes over @elf, and the @copy in memory that it reads, if any. */
struct binary *binary_new(Elf *elf, char *copy, const char *path);

/* If the image has no section headers, replaces it with a copy that has. */
void sections_make_up(struct binary *binary);

/* As binary_open_in(). See struct maps for @names_only. */
struct binary *binary_open_loaded(pid_t pid, const char *path, uint64_t inode, bool names_only,
				  GError **error);

/* Reads the file whose start @pid has mapped at @head, and its code at @code, from there; or NULL.
 */
struct binary *image_read(pid_t pid, const char *path, const struct region *head,
			  const struct region *code, bool even_altered);

/* Whether what @pid has mapped at @code has the exported names and the functions of @binary. */
bool image_matches(const struct binary *binary, pid_t pid, const struct region *code);

/* The binary that was opened as @path from a file with this @status; or NULL. */
struct binary *binary_cached(const struct stat *status, const char *path);

/* Maps the ELF file behind @fd, so that the descriptor can be closed; or NULL. */
Elf *elf_map(int fd);
Elf_Scn *elf_section(Elf *elf, const char *name, GElf_Shdr *header);
char *elf_build_id(Elf *elf);
char *hex_of(const uint8_t *bytes, size_t size);

/* The path by which the kernel knows the file behind @fd. It lives as long as the tool. */
const char *path_of_descriptor(int fd);

/* Looks for the debug file in the root of @pid, which must be done while that process lives. */
void debug_file_seek_in(struct binary *binary, pid_t pid);

/* The separate debug file, from this machine or from a debuginfod server; or NULL. */
Elf *debug_file(struct binary *binary);

/* The symbols that Fedora and others keep compressed in a binary; or NULL. Free *@image after it.
 */
Elf *mini_debug_file(const struct binary *binary, char **image);

/* Whether @elf is the file that is sought. */
typedef bool debug_file_test(Elf *elf, const void *data);

/* The file that dwz has made, which the one at path @from knows by @link and @id; or NULL. */
Elf *shared_debug_file(const struct binary *binary, const char *from, const char *link,
		       const char *id, debug_file_test *accepts);

/* Offers the binary's package and then each .dwo file called @name, until one is accepted. */
bool split_debug_file(struct binary *binary, const char *compiled_in, const char *name,
		      debug_file_test *accepts, const void *data);

void go_table_find(struct binary *binary);

/* The length of @linkage without the ending of a clone, such as ".isra.0". */
size_t clone_stem(const char *linkage);

/* The length of @linkage without the ending of a part, such as ".cold"; 0 if it has none. */
size_t fragment_stem(const char *linkage);

/* Whether @linkage is a name of C++ or Rust. */
bool is_mangled(const char *linkage);

/* @linkage has the same code as @symbol. Keeps it, unless it looks like an alias. */
void folded_consider(struct binary *binary, const struct symbol *symbol, const char *linkage);

/* The readable name of @symbol, followed by those that were kept for it. */
struct symbol_name folded_name(const struct binary *binary, const struct symbol *symbol);

/* Each appends what it finds to an array of struct symbol, in any order and with no owners. */
void plt_symbols(const struct binary *binary, GArray *symbols);
void go_symbols(const struct binary *binary, GArray *symbols);

/* "libfoo.so+0x1a40" */
const char *offset_name(const struct binary *binary, uint64_t address);

/* What the debugging information calls the function at @address. The name is NULL if unknown. */
struct symbol_name source_name(struct binary *binary, uint64_t address);

/* Where the function at @address is defined. Leaves *@file and *@line alone if that is unknown. */
void source_of_function(struct binary *binary, uint64_t address, const char **file,
			unsigned int *line);

#endif
