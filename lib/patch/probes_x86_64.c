// SPDX-License-Identifier: MIT
/*
 * What trampolines call, by way of the stubs. Compilers keep values in any register across a call
 * that they can see into, so a probe keeps them all: it saves the few that its inline half uses,
 * and leaves the rest to percall_own_stack_call().
 */
#include "lib/counter/sys.h"
#include "lib/patch/internal.h"
#include "lib/patch/stubs.h"
#include "lib/patch/syscalls.h"
#include "lib/record/own_stack.h"
#include "lib/record/record.h"

#include <errno.h>
#include <sys/syscall.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument */
#define PROBE(name)                                                                        \
	__attribute__((visibility("hidden"), section("percall_patch_probes"), aligned(64), \
		       no_caller_saved_registers)) void name;                              \
	void name
/* NOLINTEND(bugprone-macro-parentheses) */

/* The slow half of a probe, with the arguments that own_stack_fn has. */
#define SLOW_PATH(name, a, b)                                                            \
	static RECORD_PROBE __attribute__((flatten)) void name(uintptr_t a, uintptr_t b, \
							       uintptr_t, uintptr_t)

#define WORD sizeof(uintptr_t)
#define JUMP_BYTES 5

#define AREA_CACHE_SLOTS 256
#define AREA_CACHE_SHIFT 18

/* What a probe finds on the stack: its stub's word, and those of the trampoline, the last first. */
struct pushed {
	uintptr_t rax;
	uintptr_t trampoline;
	uintptr_t arguments[2];
};

#define PUSHED ((struct pushed *)__builtin_dwarf_cfa())

/* The program's stack pointer, in a probe that has so many arguments. */
#define PROGRAM_SP(count) ((uintptr_t)&PUSHED->arguments + (count) * WORD + PATCH_RED_ZONE)

/* The address that the last argument is the distance to. */
#define ADDRESS_ARGUMENT (PUSHED->trampoline + PUSHED->arguments[0])

static void rehearse(unsigned long steps);

static struct record_way way = { .match = RECORD_MATCH_SP, .rehearse = rehearse };
static const struct percall_site unprobed = { .name = "[jump to unprobed code]", .module = "" };

/* The area of whatever module was last seen near an address. Any entry may be stale. */
static const struct patch_area *area_cache[AREA_CACHE_SLOTS];

PERCALL_INLINE void take_slowly(own_stack_fn *path, uintptr_t argument, uintptr_t sp)
{
	__asm__ __volatile__("call percall_own_stack_call"
			     : "+D"(argument), "+S"(sp), "+d"(path)
			     :
			     : "rax", "memory", "cc");
}

PERCALL_INLINE const struct patch_area **cache_slot(uintptr_t address)
{
	return &area_cache[(address >> AREA_CACHE_SHIFT) % AREA_CACHE_SLOTS];
}

/* Also past the bnd prefix that some linkers put after it. */
PERCALL_INLINE const uint8_t *past_endbr(const uint8_t *code)
{
	if (code[0] != 0xf3 || code[1] != 0x0f || code[2] != 0x1e)
		return code;
	return code + 4 + (code[4] == 0xf2);
}

/* The slot that a linker's stub at @code jumps through, or NULL. See tools/symbols/plt.c. */
PERCALL_INLINE const uintptr_t *slot_of_stub(const uint8_t *code)
{
	if (__builtin_expect(*code == 0xe9, 1))
		return NULL;
	if (code[0] == 0x41 && code[1] == 0xbb) /* mold: mov $index, %r11d */
		code += 6;
	code += code[0] == 0xf2;
	if (code[0] == 0xff && code[1] == 0x25) /* jmp *slot(%rip) */
		return (const uintptr_t *)far_end(code + 2);
	/* lld's retpoline: mov slot(%rip), %r11, and a call or a jump */
	if (code[0] == 0x4c && code[1] == 0x8b && code[2] == 0x1d && (code[7] & 0xfe) == 0xe8)
		return (const uintptr_t *)far_end(code + 3);
	return NULL;
}

/* Where the slot of a stub leads until it is bound: push $index, or mold's push %r11; push. */
static bool is_lazy_binder(const uint8_t *code)
{
	return code[0] == 0x68 ||
	       (code[0] == 0x41 && code[1] == 0x53 && code[2] == 0xff && code[3] == 0x35);
}

/* Where the door at @code leads, or 0 if it does not look like one. */
PERCALL_INLINE uintptr_t behind_door(const uint8_t *code)
{
	if (__builtin_expect(*code == 0xe9, 1))
		return far_end(code + 1);
	if (*code == 0xeb)
		code += 2 + code[1] - (code[1] & 0x80) * 2;
	while (*code == 0x2e)
		code++;
	return *code == 0xe8 || *code == 0xe9 ? far_end(code + 1) : 0;
}

/* The quick test, for the modules that were seen before. */
PERCALL_INLINE bool is_known_probe(uintptr_t target)
{
	for (int stubs = 0; stubs < 2; stubs++) {
		const struct patch_area *area =
			__atomic_load_n(cache_slot(target), __ATOMIC_RELAXED);
		const uintptr_t *slot;
		const uint8_t *code;

		if (__builtin_expect(!module_holds(area, target), 0))
			return false;
		code = past_endbr((const uint8_t *)target);
		slot = slot_of_stub(code);
		if (__builtin_expect(!slot, 1))
			return area_holds(area, behind_door(code));
		target = *slot;
	}
	return false;
}

/* Code outside the modules that we know may not even be readable. */
static bool is_in_a_module(uintptr_t address)
{
	const struct patch_area *area = area_of_module(address);

	if (area)
		__atomic_store_n(cache_slot(address), area, __ATOMIC_RELAXED);
	return area;
}

/* Whether a jump to @target leads to an entry probe, and so to an exit probe in the end. */
static bool is_probed(uintptr_t target)
{
	/* A program's pointer to a library function leads to its own stub, so two may follow. */
	for (int stubs = 0; stubs < 4 && is_in_a_module(target); stubs++) {
		const uint8_t *code = past_endbr((const uint8_t *)target);
		const uintptr_t *slot = slot_of_stub(code);

		/* The stubs of unprobed libraries never get here. */
		if (stubs && is_lazy_binder(code))
			return true;
		if (slot)
			target = *slot;
		else if (area_at(behind_door(code)))
			return true;
		else if (code[0] == 0xe9 && code[5] == 0xcc) /* a jump table of -fsanitize=cfi */
			target = far_end(code + 1);
		else
			break;
	}
	return false;
}

SLOW_PATH(enter_slowly, key, sp)
{
	percall_record_enter(&way, key, sp, 0, 0);
}

SLOW_PATH(exit_slowly, timer, sp)
{
	percall_record_exit(&way, 0, sp, timer);
}

SLOW_PATH(tail_slowly, , sp)
{
	percall_record_tail(sp);
}

/* Nothing would tell when unprobed code returns, so the call ends here, and says why. */
SLOW_PATH(jump_slowly, target, sp)
{
	bool probed = is_probed(target);

	if (!record_try_tail(sp))
		percall_record_tail(sp);
	if (probed)
		return;
	if (!record_try_enter(record_site_key(&unprobed), sp))
		percall_record_enter(&way, record_site_key(&unprobed), sp, 0, 0);
	if (!record_try_exit(sp))
		percall_record_exit(&way, 0, sp, record_exit_timer());
}

PERCALL_INLINE void enter(uintptr_t key, uintptr_t sp)
{
	if (__builtin_expect(!record_try_enter(key, sp), 0))
		take_slowly(enter_slowly, key, sp);
}

PERCALL_INLINE void leave(uintptr_t sp)
{
	if (__builtin_expect(!record_try_exit(sp), 0))
		take_slowly(exit_slowly, record_exit_timer(), sp);
}

PERCALL_INLINE void jump(uintptr_t target, uintptr_t sp)
{
	if (__builtin_expect(!is_known_probe(target) || !record_try_tail(sp), 0))
		take_slowly(jump_slowly, target, sp);
}

PROBE(percall_probe_enter(void))
{
	enter(ADDRESS_ARGUMENT, PROGRAM_SP(1));
}

PROBE(percall_probe_exit(void))
{
	leave((uintptr_t)&PUSHED->trampoline + PATCH_RED_ZONE);
}

PROBE(percall_probe_tail(void))
{
	jump(ADDRESS_ARGUMENT, PROGRAM_SP(1));
}

PROBE(percall_probe_jump(void))
{
	jump(PUSHED->arguments[0], PROGRAM_SP(1));
}

PROBE(percall_probe_jump_or_stay(void))
{
	const struct patch_bounds *bounds = (const void *)ADDRESS_ARGUMENT;
	uintptr_t target = PUSHED->arguments[1];

	for (uint64_t i = 0; i < bounds->count; i++) {
		if (target >= bounds->parts[i].start && target < bounds->parts[i].end)
			return;
	}
	jump(target, PROGRAM_SP(2));
}

PROBE(percall_probe_jump_to_ret(void))
{
	if (PUSHED->arguments[1] == ADDRESS_ARGUMENT)
		leave(PROGRAM_SP(2));
}

PROBE(percall_probe_import(void))
{
	enter(record_site_key((const void *)ADDRESS_ARGUMENT), PROGRAM_SP(1));
}

PROBE(percall_probe_tail_import(void))
{
	if (__builtin_expect(!record_try_tail(PROGRAM_SP(1)), 0))
		take_slowly(tail_slowly, 0, PROGRAM_SP(1));
	enter(record_site_key((const void *)ADDRESS_ARGUMENT), PROGRAM_SP(1));
}

/* The import's return address has been popped. Its call may have had its probe taken out. */
PROBE(percall_probe_returned(void))
{
	uintptr_t sp = PROGRAM_SP(1) - WORD;

	if (__builtin_expect(!record_try_exit(sp), 0) && record_top_sp() <= sp)
		take_slowly(exit_slowly, record_exit_timer(), sp);
}

/*
 * A fiber's stack may end just above. The kernel tells, since it reads the set before it rejects
 * the request. Without a wrapper, it is left for a later probe to end the call.
 */
SLOW_PATH(arguments_slowly, last_word, frame)
{
	if ((!(*percall_recording & 1) ||
	     percall_syscall(SYS_rt_sigprocmask, -1, last_word, NULL, WORD) == -EFAULT) &&
	    !has_shadow_stack())
		((struct pushed *)frame)->trampoline += PATCH_WRAP_BYTES;
}

PROBE(percall_probe_arguments(void))
{
	uintptr_t last_word = PROGRAM_SP(1) + PATCH_COPIED_WORDS * WORD;

	if (__builtin_expect((last_word ^ PROGRAM_SP(1)) >= PATCH_PAGE, 0))
		take_slowly(arguments_slowly, last_word, (uintptr_t)PUSHED);
}

static void syscall_slowly(uintptr_t first, uintptr_t second, uintptr_t third, uintptr_t frame)
{
	struct pushed *pushed = (struct pushed *)frame;
	struct program_syscall call = {
		(int)pushed->rax, { first, second, third }, pushed->arguments[0], 0
	};

	if (percall_patch_syscall(&call)) {
		pushed->rax = call.result;
		pushed->trampoline += JUMP_BYTES;
	}
}

/* The kernel takes the number from %eax, and the first three arguments from where C does. */
PROBE(percall_probe_syscall(uintptr_t first, uintptr_t second, uintptr_t third))
{
	own_stack_fn *path = syscall_slowly;
	uintptr_t fourth;

	__asm__ __volatile__("mov %%r10, %0" : "=a"(fourth));
	if (syscall_is_watched((int)PUSHED->rax, (int)first, (int)third, fourth)) {
		register struct pushed *frame __asm__("r8") = PUSHED;

		__asm__ __volatile__("call percall_own_stack_call"
				     : "+D"(first), "+S"(second), "+d"(path)
				     : "c"(third), "r"(frame)
				     : "rax", "memory", "cc");
	}
}

static __attribute__((used)) uintptr_t rehearsal_enter, rehearsal_exit;

/* A function with no frame, and the same jumps as a patched one. */
static __attribute__((noinline)) void rehearse(unsigned long steps)
{
	__asm__ __volatile__("jmp 1f\n"
			     ".pushsection percall_probes, \"ax\"\n"
			     "1: lea -128(%%rsp), %%rsp; push $0; call *rehearsal_enter(%%rip)\n"
			     "jmp 2f\n"
			     ".popsection\n"
			     "2:"
			     : "+D"(steps)
			     :
			     : "memory", "cc");
	record_burn(steps);
	__asm__ __volatile__("jmp 1f\n"
			     ".pushsection percall_probes, \"ax\"\n"
			     "1: jmp *rehearsal_exit(%%rip)\n"
			     ".popsection"
			     :
			     :
			     : "memory");
}

void percall_patch_set_probes(struct patch_area *area)
{
	if (!rehearsal_enter)
		percall_record_probe_range((uintptr_t)__start_percall_patch_probes,
					   (uintptr_t)__stop_percall_patch_probes);
	rehearsal_enter = stub_entry(PATCH_ENTER);
	rehearsal_exit = stub_entry(PATCH_EXIT);
	for (int i = 0; i < STUB_COUNT; i++)
		area->probes[i] = stub_entry(i);
	area->probes[PATCH_WRAP] = percall_patch_wrappers[0].start;
	area->probes[PATCH_WRAP_COPY] = percall_patch_wrappers[1].start;
	area->probes[PATCH_LOADED] = (uintptr_t)percall_patch_modules;
	area->probes[PATCH_FIND_FDE] = (uintptr_t)percall_patch_find_fde;
}
