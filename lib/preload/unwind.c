// SPDX-License-Identifier: MIT
/*
 * Tells the recorder when the program leaves calls without returning, or unloads code. It would
 * find out most of that at the next probe, but would charge the wrong call until then.
 */
#undef _FORTIFY_SOURCE

#include "lib/preload/preload.h"
#include "lib/record/record.h"

#include <setjmp.h>
#include <stdlib.h>
#include <ucontext.h>

void __longjmp_chk(jmp_buf buffer, int value) __attribute__((noreturn));

#ifdef __x86_64__

/* glibc scrambles the stack pointer that it saves. Unscrambling a known one proves the method. */
static uintptr_t unscramble(const struct __jmp_buf_tag *buffer)
{
	uintptr_t saved = buffer->__jmpbuf[6], guard;

	__asm__("mov %%fs:0x30, %0" : "=r"(guard));
	return (saved >> 17 | saved << 47) ^ guard;
}

#else

extern uintptr_t __pointer_chk_guard;

static uintptr_t unscramble(const struct __jmp_buf_tag *buffer)
{
	return buffer->__jmpbuf[13] ^ __pointer_chk_guard;
}

#endif

static bool can_unscramble;

__attribute__((constructor)) static void try_unscrambling(void)
{
	jmp_buf buffer;

	if (!_setjmp(buffer))
		can_unscramble = (uintptr_t)buffer - unscramble(buffer) < 4096;
}

#define JUMP(name)                                                 \
	PRELOAD_NEXT(name)                                         \
	PRELOAD_EXPORT void name(jmp_buf buffer, int value)        \
	{                                                          \
		if (can_unscramble)                                \
			percall_record_unwind(unscramble(buffer)); \
		next_##name()(buffer, value);                      \
		__builtin_unreachable();                           \
	}

JUMP(longjmp)
JUMP(_longjmp)
JUMP(siglongjmp)
JUMP(__longjmp_chk)

PRELOAD_NEXT(swapcontext)

PRELOAD_EXPORT int swapcontext(ucontext_t *from, const ucontext_t *to)
{
	uint64_t ticket = percall_record_park();
	int result = next_swapcontext()(from, to);

	percall_record_resume(ticket);
	return result;
}

PRELOAD_NEXT(dlclose)

PRELOAD_EXPORT int dlclose(void *handle)
{
	int result = next_dlclose()(handle);

	percall_record_unloaded();
	return result;
}
