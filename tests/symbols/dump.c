// SPDX-License-Identifier: MIT
/*
 * dump FILE		prints address, size, flags, linker name, name and signature of each symbol
 * dump FILE ADDRESS...	prints the source frames of each address, as addr2line -fi would
 */
#include <inttypes.h>
#include <stdio.h>

#include "tools/symbols/symbols.h"
#include "tools/util/message.h"

static void print_symbols(struct binary *binary)
{
	size_t count;
	const struct symbol *symbols = binary_symbols(binary, &count);

	for (size_t i = 0; i < count; i++) {
		const struct symbol *symbol = &symbols[i];
		struct symbol_name name = binary_symbol_name(binary, symbol);

		printf("%016" PRIx64 "\t%016" PRIx64 "\t%u\t%s\t%s\t%s\t%016" PRIx64 "\n",
		       symbol->address, symbol->size, symbol->flags, symbol->linkage ?: "-",
		       name.name, name.signature ?: "-", symbol->owner->address);
	}
}

static void print_frames(struct binary *binary, uint64_t address)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	size_t count = binary_source_frames(binary, address, frames);

	for (size_t i = 0; i < count; i++)
		printf("%s\n%s:%u\n", frames[i].function.name, frames[i].file ?: "??",
		       frames[i].line);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct binary *binary = binary_open(argv[1], &error);

	if (!binary)
		return report_error(error);
	if (argc == 2)
		print_symbols(binary);
	for (int i = 2; i < argc; i++)
		print_frames(binary, strtoull(argv[i], NULL, 16));
	return 0;
}
