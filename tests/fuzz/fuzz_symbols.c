// SPDX-License-Identifier: MIT
/* ELF files: their symbols, lines and unwind tables. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/profile/profile.h"
#include "tools/unwind/site.h"

#define SYMBOLS_TRIED 32

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void try_site(struct site *site, const uint8_t *bytes, size_t size)
{
	const struct runtime_stack stack = { .bytes = bytes, .size = size };
	struct registers registers = { .known = ALL_REGISTERS };
	uint64_t slot;

	site_may_call(site, site);
	if (site->rule)
		cfi_step(site->rule, &stack, &registers, &slot);
}

/* Binaries are kept until the tool exits, so a long run needs libFuzzer's -fork. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	g_autoptr(profile_t) names = profile_new();
	g_autoptr(GHashTable) sites = sites_new();
	int fd = memfd_create("input", MFD_CLOEXEC);
	const struct symbol *symbols = NULL;
	struct binary *binary = NULL;
	size_t count = 0;

	unsetenv("DEBUGINFOD_URLS");
	if (write(fd, bytes, size) == (ssize_t)size)
		binary = binary_open_fd(fd, "input", 0, NULL);
	close(fd);
	if (binary)
		symbols = binary_symbols(binary, &count);
	for (size_t i = 0; i < MIN(count, SYMBOLS_TRIED); i++)
		try_site(site_at(sites, names, binary, symbols[i].address + symbols[i].size / 2,
				 i % 2),
			 bytes, size);
	return 0;
}
