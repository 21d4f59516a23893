/* SPDX-License-Identifier: MIT */
/*
 * ELF files and the functions in them.
 *
 * Every address here is a file address: what nm and objdump print. maps.h turns the addresses of a
 * running process into these. Binaries are cached and live until the tool exits, and so
 * does every string and symbol that they return. They stay usable after their process and their
 * file are gone, and hold no descriptor. Call from one thread only.
 */
#ifndef TOOLS_SYMBOLS_SYMBOLS_H
#define TOOLS_SYMBOLS_SYMBOLS_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct binary;
struct profile;

enum symbol_flags {
	SYMBOL_FRAGMENT = 1 << 0, /* split off a function, as foo.cold is: jumped to, not called */
	SYMBOL_UNNAMED = 1 << 1,  /* known from .eh_frame alone; might be a fragment as well */
	SYMBOL_PLT = 1 << 2,	  /* a stub in a procedure linkage table, "puts@plt" */
	SYMBOL_UNSIZED = 1 << 3,  /* the size is a guess: the distance to the next symbol */
	SYMBOL_IFUNC = 1 << 4,	  /* the resolver of an indirect function */
};

/**
 * struct symbol - one stretch of code
 * @linkage:	the name as the linker has it; NULL with SYMBOL_UNNAMED. Of aliases, the best known.
 * @owner:	the function that this code counts towards: itself, unless it is a fragment
 */
struct symbol {
	uint64_t address;
	uint64_t size;
	const char *linkage;
	const struct symbol *owner;
	unsigned int flags;
};

/**
 * struct symbol_name - a name as people read it
 * @name:	"ns::Map<int, long>::get", or "libfoo.so+0x1a40" for a function without a name
 * @signature:	what tells overloads and clones apart, "(int) const [clone .isra.0]"; or NULL
 */
struct symbol_name {
	const char *name;
	const char *signature;
};

/**
 * struct source_frame - a place in the source
 * @function:	the function that holds it
 * @file:	NULL if unknown
 * @line:	of the address in the innermost frame, of the inlined call in the others; 0 if
 *		unknown
 * @linkage:	what the linker would call an inlined function
 * @defined_in:	with @defined_at, the file and line where an inlined function starts
 */
struct source_frame {
	struct symbol_name function;
	const char *file;
	const char *linkage;
	const char *defined_in;
	unsigned int line;
	unsigned int defined_at;
};

/* Opening reads only the headers; symbols and lines are read when first asked for. */
struct binary *binary_open(const char *path, GError **error);

/*
 * Opens the file behind @fd, which stays the caller's. @path is what the profile calls it. Debug
 * files are looked for in the root directory of process @pid too, unless that is 0.
 */
struct binary *binary_open_fd(int fd, const char *path, pid_t pid, GError **error);

/* The kernel's vdso for processes of the tool's own architecture, or NULL. */
struct binary *binary_vdso(void);

const char *binary_path(const struct binary *binary);
const char *binary_name(const struct binary *binary);	  /* the last part of the path */
const char *binary_build_id(const struct binary *binary); /* in hex, or NULL */
Elf *binary_elf(const struct binary *binary);		  /* read only */

/* The section called @name, with its header in *@header unless that is NULL; or NULL. */
Elf_Scn *binary_section(const struct binary *binary, const char *name, GElf_Shdr *header);

/* The @size bytes that the file loads at @address, or NULL if it does not hold them all. */
const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, uint64_t size);

/* What to take from run-time addresses, given that code at file @offset is mapped at @start. */
bool binary_bias(const struct binary *binary, uint64_t start, uint64_t offset, uint64_t *bias);

/*
 * All the code that has known bounds, sorted by address, with no overlaps. It comes from .symtab,
 * else from a debug file (build-id, debuglink, debuginfod), .gnu_debugdata or Go's own table; then
 * from .dynsym; and .eh_frame fills the gaps.
 */
const struct symbol *binary_symbols(struct binary *binary, size_t *count);

/* True if no full symbol table was found, so that static functions have no names. */
bool binary_is_stripped(struct binary *binary);

/* The symbol that covers @address, or NULL. */
const struct symbol *binary_symbol_at(struct binary *binary, uint64_t address);

/* The address of the function or variable that @binary defines as @linkage, or 0. Linear time. */
uint64_t binary_lookup(struct binary *binary, const char *linkage);

/* A word that the loader fills with the address of the symbol @name, by a relocation of @type. */
struct import_slot {
	uint64_t address;
	const char *name;
	unsigned int type;
};

/* An array of all those, in the file's order, for the caller to free. */
GArray *binary_import_slots(const struct binary *binary);

/* The readable name of @symbol's owner; of folded functions, all of them (see util/folded.h). */
struct symbol_name binary_symbol_name(struct binary *binary, const struct symbol *symbol);

/* Demangles a C++, Rust or Fortran name. Any other name comes back as it is. */
struct symbol_name symbol_demangle(const char *linkage);

/* How far the Go function at @address has lowered the stack pointer there. False for other code. */
bool binary_go_frame_size(const struct binary *binary, uint64_t address, uint32_t *size);

/* The debugging information, from the file itself or its debug file; or NULL. */
Dwarf *binary_dwarf(struct binary *binary);

#define SOURCE_FRAMES_MAX 64

/*
 * Fills @frames for @address, innermost first: the inlined functions, then the real one. Returns
 * how many there are, which is 1 at least.
 */
size_t binary_source_frames(struct binary *binary, uint64_t address,
			    struct source_frame frames[SOURCE_FRAMES_MAX]);

/* The module of @profile that stands for @binary; added if it is new. */
uint32_t binary_intern_module(struct binary *binary, struct profile *profile);

/*
 * The function of @profile that holds @address, with its size, file and line; added if it is new.
 * Code outside every symbol is named module+offset. Notes once that a binary is stripped.
 */
uint32_t binary_intern(struct binary *binary, uint64_t address, struct profile *profile);

/*
 * The same for an inlined @frame. It shares the row of the function's real copy, if there is one.
 */
uint32_t binary_intern_inlined(struct binary *binary, const struct source_frame *frame,
			       struct profile *profile);

#endif
