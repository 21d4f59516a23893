// SPDX-License-Identifier: MIT
/* Passes more arguments to libc than a wrapper would copy. Build at -O2. */
#include <stdio.h>

#define KEEP __attribute__((noipa))

#define TEN(form, x)                                                                        \
	form(x##0), form(x##1), form(x##2), form(x##3), form(x##4), form(x##5), form(x##6), \
		form(x##7), form(x##8), form(x##9)
#define FIFTY(form) TEN(form, 1), TEN(form, 2), TEN(form, 3), TEN(form, 4), TEN(form, 5)
#define PARAMETER(number) long a##number
#define ARGUMENT(number) a##number
#define VALUE(number) (number)
#define FORMAT_TEN "%ld %ld %ld %ld %ld %ld %ld %ld %ld %ld "
#define FORMAT FORMAT_TEN FORMAT_TEN FORMAT_TEN FORMAT_TEN FORMAT_TEN "\n"

static KEEP int forwards(const char *format, FIFTY(PARAMETER))
{
	return printf(format, FIFTY(ARGUMENT));
}

static KEEP int forwards_with_own_format(long, FIFTY(PARAMETER))
{
	return printf(FORMAT, FIFTY(ARGUMENT));
}

static KEEP int prints_little(long number)
{
	return printf("%ld\n", number);
}

/* A pointer leads to where its call returns, so no probe can see that return. */
int calls_with_many(const char *format);
__asm__(".text; .type calls_with_many, @function; calls_with_many: .cfi_startproc\n"
	".pushsection .data; .quad 1f; .popsection; .set number, 0\n"
	".rept 45; push $number; .cfi_adjust_cfa_offset 8; .set number, number + 1; .endr\n"
	"xor %esi, %esi; xor %edx, %edx; xor %ecx, %ecx; xor %r8d, %r8d; xor %r9d, %r9d\n"
	"xor %eax, %eax; call printf@plt\n"
	"1: add $360, %rsp; .cfi_adjust_cfa_offset -360; ret\n"
	".cfi_endproc; .size calls_with_many, . - calls_with_many");

int main(void)
{
	forwards(FORMAT, FIFTY(VALUE));
	forwards_with_own_format(0, FIFTY(VALUE));
	prints_little(7);
	calls_with_many(FORMAT);
	return 0;
}
