// SPDX-License-Identifier: MIT
/*
 * Lets unwinders through trampolines. No return address of the program ever points into one, so
 * this matters only when a signal, a debugger or a core dump finds a thread there.
 *
 * One unwind entry covers a whole area. It looks the program counter up in the rows, and presents
 * the instruction that the trampoline stands for as its caller; the program's own tables take over.
 */
#include "lib/patch/internal.h"

#include <elf.h>

#define MAX_AREAS_SHOWN 1024
#define FRAMES_BYTES 256

/* DWARF 5, sections 7.7.1 and 7.24; the register numbers are the x86-64 ABI's. */
enum {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08,
	OP_CONST8U = 0x0e,
	OP_DUP = 0x12,
	OP_DROP = 0x13,
	OP_OVER = 0x14,
	OP_SWAP = 0x16,
	OP_ROT = 0x17,
	OP_AND = 0x1a,
	OP_MINUS = 0x1c,
	OP_PLUS = 0x22,
	OP_PLUS_UCONST = 0x23,
	OP_SHL = 0x24,
	OP_SHR = 0x25,
	OP_SHRA = 0x26,
	OP_BRA = 0x28,
	OP_GE = 0x2a,
	OP_GT = 0x2b,
	OP_SKIP = 0x2f,
	OP_LIT = 0x30,
	OP_BREG = 0x70,
	OP_DEREF_SIZE = 0x94,
	CFA_DEF_CFA_EXPRESSION = 0x0f,
	CFA_VAL_EXPRESSION = 0x16,
	REGISTER_SP = 7,
	REGISTER_PC = 16,
};

enum {
	SECTION_TEXT = 1,
	SECTION_FRAMES,
	SECTION_SYMBOLS,
	SECTION_NAMES,
	SECTIONS
};

#define NAMES "\0.text\0.eh_frame\0.symtab\0.strtab\0percall_trampoline"

struct image {
	Elf64_Ehdr header;
	Elf64_Shdr sections[SECTIONS];
	Elf64_Sym symbols[2];
	uint8_t frames[FRAMES_BYTES];
	char names[sizeof(NAMES)];
};

_Static_assert(sizeof(struct patch_area) + sizeof(struct image) <= PATCH_CODE_START, "one page");

#define PUT(at, ...) put(at, (const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

static void put(uint8_t **at, const uint8_t *bytes, size_t size)
{
	while (size--)
		*(*at)++ = *bytes++;
}

static void put_word(uint8_t **at, uint64_t value)
{
	put(at, (const uint8_t *)&value, sizeof(value));
}

static void put_constant(uint8_t **at, uint64_t value)
{
	PUT(at, OP_CONST8U);
	put_word(at, value);
}

/* Has the branch that ends at @end lead to @to. */
static void aim(uint8_t *end, const uint8_t *to)
{
	end[-2] = to - end;
	end[-1] = (to - end) >> 8;
}

/* Leaves the address of the program counter's row on the stack, by binary search. */
static void put_search(uint8_t **at, const struct patch_area *area)
{
	uint8_t *loop, *past_end, *too_far;
	uint64_t step = sizeof(struct patch_row);

	while (2 * step < area->order.nr_rows * sizeof(struct patch_row))
		step *= 2;
	put_constant(at, (uintptr_t)area_rows(area));
	put_constant(at, step);

	loop = *at;
	PUT(at, OP_OVER, OP_OVER, OP_PLUS, OP_DUP); /* row, step, row + step */
	put_constant(at, (uintptr_t)(area_rows(area) + area->order.nr_rows));
	PUT(at, OP_GE, OP_BRA, 0, 0);
	past_end = *at;
	PUT(at, OP_DUP, OP_DEREF_SIZE, 4, OP_LIT + PATCH_ROW_SHIFT, OP_SHR);
	put_constant(at, (uintptr_t)area);
	PUT(at, OP_PLUS, OP_BREG + REGISTER_PC, 0, OP_GT, OP_BRA, 0, 0);
	too_far = *at;
	PUT(at, OP_ROT, OP_SWAP); /* row + step, step, row */

	aim(past_end, *at);
	aim(too_far, *at);
	PUT(at, OP_DROP, OP_LIT + 1, OP_SHR, OP_DUP, OP_LIT + sizeof(struct patch_row), OP_GE);
	PUT(at, OP_BRA, 0, 0);
	aim(*at, loop);
	PUT(at, OP_DROP);
}

/* Both expressions are under 128 bytes, so that their lengths take one. */
static void put_rules(uint8_t **at, const struct patch_area *area)
{
	uint8_t *start, *has_origin, *done;

	PUT(at, CFA_DEF_CFA_EXPRESSION, 0);
	start = *at;
	put_search(at, area);
	PUT(at, OP_DEREF_SIZE, 4, OP_LIT + PATCH_ROW_WORDS, OP_AND, OP_LIT + 3, OP_SHL);
	PUT(at, OP_BREG + REGISTER_SP, 0, OP_PLUS);
	start[-1] = *at - start;

	PUT(at, CFA_VAL_EXPRESSION, REGISTER_PC, 0);
	start = *at;
	put_search(at, area);
	PUT(at, OP_PLUS_UCONST, offsetof(struct patch_row, origin), OP_DEREF_SIZE, 4);
	PUT(at, OP_DUP, OP_BRA, 0, 0);
	has_origin = *at;
	PUT(at, OP_DROP, OP_LIT + 8, OP_MINUS, OP_DEREF, OP_SKIP, 0, 0);
	done = *at;
	aim(has_origin, *at);
	PUT(at, OP_CONST1U, 32, OP_SHL, OP_CONST1U, 32, OP_SHRA);

	/* Unwinders take 1 from a return address before they look it up. */
	put_constant(at, (uintptr_t)area + 1);
	PUT(at, OP_PLUS);
	aim(done, *at);
	start[-1] = *at - start;
}

/* Returns the unwind entry. The zeros after it are padding, and then the end of the table. */
static uint8_t *put_frames(uint8_t *frames, const struct patch_area *area)
{
	uint8_t *at = frames, *fde;

	/* Length, id, version, no augmentation, alignment factors 1 and -8, return address. */
	PUT(&at, 12, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, REGISTER_PC, 0, 0, 0);
	fde = at;
	PUT(&at, FRAMES_BYTES - (fde - frames) - 12, 0, 0, 0, fde + 4 - frames, 0, 0, 0);
	put_word(&at, (uintptr_t)area + PATCH_CODE_START);
	put_word(&at, area->order.code_end - PATCH_CODE_START);
	put_rules(&at, area);
	return fde;
}

#define SECTION(name, type, member)                                                        \
	.sh_name = (name), .sh_type = (type), .sh_offset = offsetof(struct image, member), \
	.sh_size = sizeof(((struct image *)0)->member)

static const struct image blank_image = {
	.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				 EV_CURRENT },
		    .e_type = ET_REL,
		    .e_machine = EM_X86_64,
		    .e_version = EV_CURRENT,
		    .e_shoff = offsetof(struct image, sections),
		    .e_ehsize = sizeof(Elf64_Ehdr),
		    .e_shentsize = sizeof(Elf64_Shdr),
		    .e_shnum = SECTIONS,
		    .e_shstrndx = SECTION_NAMES },
	.sections[SECTION_TEXT] = { .sh_name = 1,
				    .sh_type = SHT_NOBITS,
				    .sh_flags = SHF_ALLOC | SHF_EXECINSTR },
	.sections[SECTION_FRAMES] = { SECTION(7, SHT_PROGBITS, frames), .sh_flags = SHF_ALLOC },
	.sections[SECTION_SYMBOLS] = { SECTION(17, SHT_SYMTAB, symbols), .sh_link = SECTION_NAMES,
				       .sh_info = 1, .sh_entsize = sizeof(Elf64_Sym) },
	.sections[SECTION_NAMES] = { SECTION(25, SHT_STRTAB, names) },
	.symbols[1] = { .st_name = 33,
			.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			.st_shndx = SECTION_TEXT },
	.names = NAMES,
};

size_t percall_patch_describe(struct patch_area *area)
{
	struct image *image = (struct image *)area->image;

	*image = blank_image;
	image->sections[SECTION_TEXT].sh_addr = (uintptr_t)area + PATCH_CODE_START;
	image->sections[SECTION_TEXT].sh_size = area->order.code_end - PATCH_CODE_START;
	image->sections[SECTION_FRAMES].sh_addr = (uintptr_t)image->frames;
	image->symbols[1].st_size = image->sections[SECTION_TEXT].sh_size;
	area->fde = put_frames(image->frames, area);
	return sizeof(*image);
}

/* __register_frame() would make every throw in the process take a lock. */
const void *percall_patch_find_fde(void *pc, struct unwind_bases *bases,
				   const void *(*next)(void *, struct unwind_bases *))
{
	const struct patch_area *area = area_at((uintptr_t)pc);

	if (!area)
		return next(pc, bases);
	*bases = (struct unwind_bases){ .function = (char *)area + PATCH_CODE_START };
	return area->fde;
}

/* "JIT Compilation Interface" in gdb's manual fixes these names and layouts. */
struct jit_entry {
	struct jit_entry *next, *previous;
	const void *image;
	uint64_t size;
};

struct jit_descriptor {
	uint32_t version, action;
	struct jit_entry *relevant, *first;
};

#define JIT_REGISTER 1

struct jit_descriptor __jit_debug_descriptor = { .version = 1 };
void __jit_debug_register_code(void);

__attribute__((noinline)) void __jit_debug_register_code(void)
{
	__asm__ __volatile__("" : : : "memory");
}

/* A program with a compiler of its own defines the same names; ours are the ones to use. */
static struct jit_descriptor own_descriptor __attribute__((alias("__jit_debug_descriptor")));
static void own_register_code(void) __attribute__((alias("__jit_debug_register_code")));

void percall_patch_tell_debugger(const struct patch_area *area, size_t image_size)
{
	static struct jit_entry entries[MAX_AREAS_SHOWN];
	static unsigned int count;
	struct jit_entry *entry = &entries[count];

	if (count == MAX_AREAS_SHOWN)
		return;
	count++;
	*entry = (struct jit_entry){ own_descriptor.first, NULL, area->image, image_size };
	if (entry->next)
		entry->next->previous = entry;
	own_descriptor.first = own_descriptor.relevant = entry;
	own_descriptor.action = JIT_REGISTER;
	own_register_code();
}
