// SPDX-License-Identifier: MIT
/*
 * loader HOW LIBRARY: loads it and says so. For each line of input, calls visit() 200 times and
 * says so again. HOW is "plain"; "deleted" or "memfd", for a copy that no path leads to; or
 * "moved", for code that is then in anonymous memory, as if for huge pages.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static int move_code(struct dl_phdr_info *module, size_t, void *path)
{
	for (int i = 0; !strcmp(module->dlpi_name, path) && i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		uintptr_t start =
			(module->dlpi_addr + segment->p_vaddr) & -(uintptr_t)getpagesize();
		size_t size = module->dlpi_addr + segment->p_vaddr + segment->p_memsz - start;
		void *copy;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		copy = memcpy(malloc(size), (void *)start, size);
		memcpy(mmap((void *)start, size, PROT_READ | PROT_WRITE,
			    MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		       copy, size);
		mprotect((void *)start, size, PROT_READ | PROT_EXEC);
		free(copy);
	}
	return 0;
}

int main(int, char **argv)
{
	char path[64] = "./copyXXXXXX", line[16];
	long (*visit)(int steps);
	void *library;
	int copy = -1;

	if (!strcmp(argv[1], "deleted")) {
		copy = mkstemp(path);
	} else if (!strcmp(argv[1], "memfd")) {
		copy = memfd_create("visitor", 0);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", copy);
	}
	if (copy >= 0)
		sendfile(copy, open(argv[2], O_RDONLY), NULL, 1 << 20);
	library = dlopen(copy < 0 ? argv[2] : path, RTLD_NOW);
	if (!library)
		errx(1, "%s", dlerror());
	if (!strcmp(argv[1], "deleted")) {
		close(copy);
		unlink(path);
	} else if (!strcmp(argv[1], "moved")) {
		dl_iterate_phdr(move_code, argv[2]);
	}
	visit = dlsym(library, "visit");
	for (long round = 0;
	     printf("%ld\n", round), !fflush(stdout) && fgets(line, sizeof(line), stdin); round++) {
		for (int i = 0; i < 200; i++)
			visit(300000);
	}
	return 0;
}
