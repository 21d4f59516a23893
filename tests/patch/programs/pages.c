// SPDX-License-Identifier: MIT
/* Calls two functions 1,000 times, does something to their pages, and calls them 9,000 times more.
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096UL
#define BOTH (2 * PAGE)

/*
 * The entry of "astride" has room for a short jump only, and the long one that it leads to must lie
 * on the second page. "inside" is on that page, and returns 7.
 */
extern char first_page[], __executable_start[];
int astride(int x), inside(void);
__asm__(".text; .balign 4096; first_page:\n"
	".type filler, @function; filler: .cfi_startproc\n"
	".rept 2046; inc %eax; .endr; int3; ret\n"
	".cfi_endproc; .size filler, . - filler\n"
	".type astride, @function; astride: .cfi_startproc\n"
	"mov %edi, %eax; .rept 8; add $1, %eax; .endr; ret\n"
	".cfi_endproc; .size astride, . - astride; .balign 64, 0xcc\n"
	".type inside, @function; inside: .cfi_startproc\n"
	"nop; mov $7, %eax; ret\n"
	".cfi_endproc; .size inside, . - inside; .balign 4096, 0xcc");

static char *second_page;
static char copy[BOTH], scratch[BOTH] __attribute__((aligned(PAGE)));

static void must(int failed, const char *what)
{
	if (failed)
		err(1, "%s", what);
}

/* percall leaves code alone if it sees a pointer into it. */
static __attribute__((noipa)) char *hide(char *code)
{
	return code;
}

static off_t offset_of(const char *code)
{
	return code - __executable_start;
}

/* As programs do that want their code on huge pages. */
static void move_code(int from_file, int program)
{
	memcpy(copy, first_page, BOTH);
	must(mmap(first_page, BOTH, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		  -1, 0) == MAP_FAILED,
	     "mmap");
	must(mprotect(first_page, BOTH, PROT_READ | PROT_WRITE), "mprotect");
	memcpy(first_page, copy, BOTH);
	must(from_file && pread(program, first_page, BOTH, offset_of(first_page)) != BOTH, "pread");
	must(mprotect(first_page, BOTH, PROT_READ | PROT_EXEC), "mprotect");
}

/* Changes that 7, where a probe has the distance of its jump. */
static void rewrite_code(void)
{
	must(mprotect(second_page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC), "mprotect");
	hide((char *)inside)[2] = 42;
	must(mprotect(second_page, PAGE, PROT_READ | PROT_EXEC), "mprotect");
}

static void change(const char *how)
{
	int program = open("/proc/self/exe", O_RDONLY);

	second_page = hide(first_page) + PAGE;
	scratch[0] = 1;
	if (!strcmp(how, "drop"))
		must(madvise(first_page, BOTH, MADV_DONTNEED), "madvise");
	if (!strcmp(how, "drop-half"))
		must(madvise(second_page, PAGE, MADV_DONTNEED), "madvise");
	if (!strcmp(how, "drop-data"))
		must(madvise(scratch, BOTH, MADV_DONTNEED), "madvise");
	if (!strcmp(how, "map-half"))
		must(mmap(second_page, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
			  program, offset_of(second_page)) == MAP_FAILED,
		     "mmap");
	if (!strncmp(how, "move", 4))
		move_code(!strcmp(how, "move-from-file"), program);
	if (!strncmp(how, "rewrite", 7))
		rewrite_code();
	if (!strcmp(how, "rewrite-and-drop"))
		must(madvise(second_page, PAGE, MADV_DONTNEED), "madvise");
}

int main(int argc, char **argv)
{
	long sum = 0;

	for (int i = 0; i < 10000; i++) {
		if (i == 1000)
			change(argv[argc - 1]);
		sum += astride(i) + inside();
	}
	printf("%ld %d\n", sum, scratch[0]);
	fflush(stdout);
	_exit(0);
}
