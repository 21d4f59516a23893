// SPDX-License-Identifier: MIT
/*
 * weave SEED FUNCTIONS: prints random functions in assembly, as awkward to patch as can be: short
 * blocks, short jumps, loops at the very top, lone rets, tables, and little padding. Assembled with
 * COUNT defined, they count their own calls. woven.c runs them.
 */
#include <stdio.h>
#include <stdlib.h>

#define LEVELS 5
#define PICK(list) (list)[below(sizeof(list) / sizeof(*(list)))]

static const char *const work[] = {
	"xchg %eax, %edx",
	"cltd",
	"not %edi",
	"add %edi, %eax",
	"xor %eax, %edi",
	"rol $7, %rdi",
	"add %rdx, %rdi",
	"imul $73, %edi, %edx",
	"add $99991, %eax",
	"add salt(%rip), %rax",
	"xorl $5, %edi",
	"nop",
	"imul $1000003, salt(%rip), %edx",
	"movabs $0x9e3779b97f4a7c15, %rdx",
};
static const char *const conditions[] = { "z", "nz", "s", "ns", "p", "np" };
static unsigned long state;
static int functions, self, blocks, framed;

static int below(int limit)
{
	state = state * 6364136223846793005UL + 1442695040888963407UL;
	return (state >> 33) % limit;
}

/* Calls go one level down, so that they end. */
static int callee(void)
{
	int width = functions / LEVELS, level = self / width;

	return level + 1 < LEVELS ? (level + 1) * width + below(width) : -1;
}

static int later(int block)
{
	return block + 1 + below(blocks - block - 1);
}

static void leave(const char *how, int target)
{
	if (framed)
		puts(".cfi_remember_state; pop %rbx; .cfi_def_cfa_offset 8");
	printf(how, target);
	if (framed)
		puts(".cfi_restore_state");
}

static void end_function(void)
{
	int target = callee(), choice = below(8);

	if (choice == 0 && target >= 0)
		leave("jmp f%d\n", target);
	else if (choice == 1 && target >= 0)
		leave("lea f%d(%%rip), %%rsi; jmp *%%rsi\n", target);
	else if (choice == 2)
		leave("jmp abs@plt\n", 0);
	else
		leave("ret\n", 0);
}

static void jump_by_table(int block)
{
	printf("mov %%edi, %%ecx; and $3, %%ecx; lea .Lt%d_%d(%%rip), %%rsi\n", self, block);
	puts("movslq (%rsi, %rcx, 4), %rcx; add %rsi, %rcx; jmp *%rcx");
	printf(".pushsection .rodata; .p2align 2; .Lt%d_%d:\n", self, block);
	for (int i = 0; i < 4; i++)
		printf(".long .L%d_%d - .Lt%d_%d\n", self, later(block), self, block);
	puts(".popsection");
}

static void end_block(int block)
{
	int target = callee(), choice = below(14);

	if (choice < 5)
		printf("test $%d, %%dil\n", 1 + below(255));
	if (choice == 0)
		printf("j%s .L%d_%d\n", PICK(conditions), self, later(block));
	if (choice < 4)
		printf("j%s .L%d_%d\n", PICK(conditions), self, later(block));
	else if (choice == 4 && !framed && target >= 0)
		printf("j%s f%d\n", PICK(conditions), target);
	else if (choice == 5)
		printf("jmp .L%d_%d\n", self, later(block));
	else if (choice == 6)
		jump_by_table(block);
	else if (choice == 7 && target >= 0)
		printf("call f%d\n", target);
	else if (choice == 8 && target >= 0)
		printf("lea f%d(%%rip), %%rsi; call *%%rsi\n", target);
	else if (choice == 9)
		puts("call abs@plt");
	else if (choice == 10)
		printf("dec %%r8b; test $3, %%r8b; jnz .L%d_%d\n", self, block);
	else if (choice == 11)
		end_function();
}

static void put_function(void)
{
	blocks = 1 + below(8);
	framed = !below(3);
	printf("%s.type f%d, @function; f%d: .cfi_startproc\n", below(3) ? "" : ".p2align 4; ",
	       self, self);
	if (!below(4))
		puts("endbr64");
	printf(".ifdef COUNT; incq counts + %d(%%rip); .endif\n", 8 * self);
	if (framed)
		puts("push %rbx; .cfi_def_cfa_offset 16");
	for (int block = 0; block < blocks; block++) {
		printf("%s.L%d_%d:\n", block && !below(12) ? ".p2align 3; " : "", self, block);
		for (int i = below(4); i; i--)
			puts(PICK(work));
		if (block + 1 < blocks)
			end_block(block);
	}
	end_function();
	printf(".cfi_endproc; .size f%d, . - f%d\n", self, self);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	state = strtoul(argv[1], NULL, 10);
	functions = strtol(argv[2], NULL, 10);
	puts(".text");
	for (self = 0; self < functions; self++)
		put_function();
	printf(".data; .globl functions, nr_functions, counts; salt: .quad 12345\n");
	printf("nr_functions: .quad %d; counts: .zero %d; functions:\n", functions, 8 * functions);
	for (self = 0; self < functions; self++)
		printf(".quad f%d\n", self);
	puts(".section .note.GNU-stack, \"\", @progbits");
	return 0;
}
