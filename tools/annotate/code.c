// SPDX-License-Identifier: MIT
#include "tools/annotate/code.h"
#include "tools/annotate/disassemble.h"
#include "tools/util/message.h"

#include <sys/stat.h>

/* Without a build-id, a file that was written after the run began cannot be vouched for. */
static bool is_newer(const char *path, const struct profile *profile)
{
	struct stat status;

	return !stat(path, &status) &&
	       status.st_mtim.tv_sec * 1000000000ULL + status.st_mtim.tv_nsec >
		       profile->start_ns + profile->duration_ns;
}

static struct binary *open_binary(const struct profile *profile,
				  const struct profile_function *function, const char *path,
				  GError **error)
{
	const struct profile_module *module = &profile->modules[function->module];
	const char *name = path ?: module->path, *build_id;
	g_autoptr(GError) cause = NULL;
	struct binary *binary;

	if (function->flags & (FUNCTION_SYNTHETIC | FUNCTION_KERNEL) ||
	    (!function->address && !(function->flags & FUNCTION_INLINED))) {
		fail(error,
		     "%s is known only by its name: it is a scope, managed code, the kernel's, or in a\n"
		     "library without probes, whose code --mode sample shows",
		     function->name);
		return NULL;
	}
	binary = !strcmp(name, "[vdso]") ? binary_vdso() : binary_open(name, &cause);
	if (!binary) {
		fail(error, "%s\nIf the file that ran is elsewhere, name it with --binary",
		     cause ? cause->message : "there is no vdso");
		return NULL;
	}
	build_id = binary_build_id(binary) ?: "";
	if (strcmp(build_id, module->build_id) != 0)
		fail(error,
		     "%s has changed since the run: its build-id is %s, and was %s\n"
		     "Profile it again, or name the file that ran with --binary",
		     name, *build_id ? build_id : "missing",
		     *module->build_id ? module->build_id : "missing");
	else if (!*build_id && !path && is_newer(name, profile))
		fail(error,
		     "%s has changed since the run: it is newer, and has no build-id to go by\n"
		     "Profile it again, or name the file that ran with --binary",
		     name);
	else
		return binary;
	return NULL;
}

/* The functions whose code holds @function's: itself, or those that it was sampled inside. */
static GHashTable *find_hosts(const struct code *code, const struct profile *profile,
			      uint32_t function)
{
	GHashTable *hosts = g_hash_table_new(NULL, NULL);
	const struct symbol *symbol = binary_symbol_at(code->binary, code->function->address);

	if (!(code->function->flags & FUNCTION_INLINED)) {
		if (symbol && symbol->address == code->function->address)
			g_hash_table_add(hosts, (void *)symbol->owner);
		return hosts;
	}
	for (uint32_t i = 0; i < profile->nr_pcs; i++) {
		const struct profile_pc *pc = &profile->pcs[i];
		struct source_frame frames[SOURCE_FRAMES_MAX];
		size_t count;

		if (profile->functions[pc->function].module != code->function->module)
			continue;
		symbol = binary_symbol_at(code->binary, pc->address);
		if (!symbol || g_hash_table_contains(hosts, symbol->owner))
			continue;
		count = binary_source_frames(code->binary, pc->address, frames);
		while (count && strcmp(frames[count - 1].function.name, code->function->name) != 0)
			count--;
		if (count || pc->function == function)
			g_hash_table_add(hosts, (void *)symbol->owner);
	}
	return hosts;
}

/* Returns false for an instruction of a host that is not part of the inlined function. */
static bool locate(const struct code *code, struct instruction *instruction)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	size_t own = binary_source_frames(code->binary, instruction->address, frames) - 1;

	while (code->function->flags & FUNCTION_INLINED &&
	       strcmp(frames[own].function.name, code->function->name) != 0)
		if (!own--)
			return false;
	instruction->own =
		(struct place){ frames[own].line ? frames[own].file : NULL, frames[own].line };
	instruction->origin = (struct place){ frames->line ? frames->file : NULL, frames->line };
	instruction->inlined = own ? frames->function.name : NULL;
	return true;
}

static void read_piece(struct code *code, const struct symbol *piece, bool intel, GArray *jumps)
{
	uint64_t address = piece->address;
	bool apart = true;

	while (address < piece->address + piece->size) {
		struct instruction instruction = { .address = address, .starts_piece = apart };
		uint64_t jump;
		size_t size =
			disassemble(code->binary, piece, address, intel, &instruction.text, &jump);

		if (!size)
			return;
		address += size;
		apart = !locate(code, &instruction);
		if (apart) {
			g_free(instruction.text);
			continue;
		}
		g_array_append_val(code->instructions, instruction);
		if (jump)
			g_array_append_val(jumps, jump);
	}
}

static int compare_address(const void *address, const void *instruction)
{
	uint64_t a = *(const uint64_t *)address,
		 b = ((const struct instruction *)instruction)->address;

	return (a > b) - (a < b);
}

static struct instruction *instruction_at(const struct code *code, uint64_t address)
{
	return bsearch(&address, code->instructions->data, code->instructions->len,
		       sizeof(struct instruction), compare_address);
}

/* A patch moves instructions about, so a sample may lie inside one of those in the file. */
static struct instruction *instruction_over(const struct code *code, uint64_t address, bool own)
{
	struct instruction *instruction = instruction_at(code, address);

	for (uint64_t back = 1; own && !instruction && back < 16; back++)
		instruction = instruction_at(code, address - back);
	return instruction;
}

static void add_samples(struct code *code, const struct profile *profile, uint32_t function)
{
	for (uint32_t i = 0; i < profile->nr_pcs; i++) {
		const struct profile_pc *pc = &profile->pcs[i];
		struct instruction *instruction;

		if (profile->functions[pc->function].module != code->function->module)
			continue;
		instruction = instruction_over(code, pc->address, pc->function == function);
		if (instruction) {
			instruction->samples += pc->samples;
			code->samples += pc->samples;
		}
	}
}

static void instruction_clear(void *instruction)
{
	g_free(((struct instruction *)instruction)->text);
}

bool code_read(struct code *code, const struct profile *profile, uint32_t function,
	       const char *path, bool intel, GError **error)
{
	g_autoptr(GArray) jumps = g_array_new(false, false, sizeof(uint64_t));
	g_autoptr(GHashTable) hosts = NULL;
	const struct symbol *symbols;
	size_t count;

	*code = (struct code){ .function = &profile->functions[function] };
	code->binary = open_binary(profile, code->function, path, error);
	if (!code->binary)
		return false;
	code->instructions = g_array_new(false, false, sizeof(struct instruction));
	g_array_set_clear_func(code->instructions, instruction_clear);

	hosts = find_hosts(code, profile, function);
	symbols = binary_symbols(code->binary, &count);
	for (size_t i = 0; i < count; i++)
		if (g_hash_table_contains(hosts, symbols[i].owner))
			read_piece(code, &symbols[i], intel, jumps);
	if (!code->instructions->len) {
		fail(error, "%s does not hold the code of %s", binary_path(code->binary),
		     code->function->name);
		code_clear(code);
		return false;
	}
	for (unsigned int i = 0; i < jumps->len; i++) {
		struct instruction *target =
			instruction_at(code, g_array_index(jumps, uint64_t, i));

		if (target)
			target->is_target = true;
	}
	add_samples(code, profile, function);
	return true;
}

void code_clear(struct code *code)
{
	g_clear_pointer(&code->instructions, g_array_unref);
}
