// SPDX-License-Identifier: MIT
/* Calls library functions from code with probes, and from code that can have none. */
#include <unistd.h>

/* Defines @name, which calls @import, and is left alone because it holds data. */
#define UNPROBED(name, import)                                                \
	void name(void);                                                      \
	__asm__(".text; .globl " #name "; .type " #name ", @function; " #name \
		": push %rax; call " #import "@PLT; pop %rax; ret;"           \
		".byte 6, 7; int3; .size " #name ", . - " #name "; .p2align 4")

UNPROBED(called, getpid);
UNPROBED(pointed_at, getuid);
UNPROBED(seldom, getgid);

static void (*volatile pointer)(void) = pointed_at;

__attribute__((noipa)) static void on_request(void)
{
	seldom();
}

int main(int argc, char **)
{
	called();
	pointer();
	if (argc > 1)
		on_request();
	return getpid() < 0 || getppid() < 0 || getuid() == (uid_t)-1 || getgid() == (gid_t)-1;
}
