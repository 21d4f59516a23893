// SPDX-License-Identifier: MIT
/*
 * What trampolines call. Compilers keep values in any register across a call that they can see
 * into, so a probe keeps them all: it saves the few that its inline half uses, and leaves the rest
 * to percall_patch_slowly().
 */
#include "lib/confine/confine.h"
#include "lib/patch/internal.h"
#include "lib/record/record.h"

#define PROBE RECORD_PROBE __attribute__((no_caller_saved_registers, aligned(64)))
#define HIDDEN __attribute__((visibility("hidden")))

/* The stack pointer of the probe's caller. */
#define CALLER_SP ((uintptr_t)__builtin_dwarf_cfa())
#define WORD sizeof(uintptr_t)

#define AREA_CACHE_SLOTS 256
#define AREA_CACHE_SHIFT 18

enum step {
	STEP_ENTER,
	STEP_EXIT,
	STEP_TAIL,
	STEP_JUMP,
	STEP_CAREFUL, /* stubs_x86_64.S knows its number */
};

/* In stubs_x86_64.S */
HIDDEN void percall_patch_wrap(void);
HIDDEN void percall_patch_wrap_copy(void);
HIDDEN void percall_patch_careful(void);

/* For it */
HIDDEN PROBE void percall_patch_exit(void);
HIDDEN void percall_patch_step(uintptr_t argument, uintptr_t sp, enum step step);

static void rehearse(unsigned long steps);

static struct record_way way = { .match = RECORD_MATCH_SP, .rehearse = rehearse };
static const struct percall_site unprobed = { .name = "[jump to unprobed code]", .module = "" };

/* The area of whatever module was last seen near an address. Any entry may be stale. */
static const struct patch_area *area_cache[AREA_CACHE_SLOTS];

PERCALL_INLINE void take_slowly(enum step step, uintptr_t argument, uintptr_t sp)
{
	__asm__ __volatile__("call percall_patch_slowly"
			     : "+D"(argument), "+S"(sp), "+d"(step)
			     :
			     : "rax", "memory", "cc");
}

PERCALL_INLINE const struct patch_area **cache_slot(uintptr_t address)
{
	return &area_cache[(address >> AREA_CACHE_SHIFT) % AREA_CACHE_SLOTS];
}

PERCALL_INLINE bool module_holds(const struct patch_area *area, uintptr_t address)
{
	return area && address >= area->order.module_start && address < area->order.module_end;
}

/* Also past the bnd prefix that some linkers put after it. */
PERCALL_INLINE const uint8_t *past_endbr(const uint8_t *code)
{
	if (code[0] != 0xf3 || code[1] != 0x0f || code[2] != 0x1e)
		return code;
	return code + 4 + (code[4] == 0xf2);
}

/* Where the 32-bit distance at @field leads. */
PERCALL_INLINE uintptr_t far_end(const uint8_t *field)
{
	int32_t distance;

	__builtin_memcpy(&distance, field, sizeof(distance));
	return (uintptr_t)field + sizeof(distance) + distance;
}

PERCALL_INLINE bool is_stub(const uint8_t *code)
{
	return code[0] == 0xff && code[1] == 0x25; /* jmp *slot(%rip) */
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
		const uint8_t *code;

		if (__builtin_expect(!module_holds(area, target), 0))
			return false;
		code = past_endbr((const uint8_t *)target);
		if (__builtin_expect(!is_stub(code), 1))
			return area_holds(area, behind_door(code));
		target = *(const uintptr_t *)far_end(code + 2);
	}
	return false;
}

/* Code outside the modules that we know may not even be readable. */
static bool is_in_a_module(uintptr_t address)
{
	const struct patch_area *area = __atomic_load_n(&percall_patch_areas, __ATOMIC_ACQUIRE);

	while (area && !module_holds(area, address))
		area = area->next;
	if (area)
		__atomic_store_n(cache_slot(address), area, __ATOMIC_RELAXED);
	return area;
}

/* Whether a jump to @target leads to an entry probe, and so to an exit probe in the end. */
static bool is_probed(uintptr_t target)
{
	/* A program's pointer to a library function leads to its own stub, so two may come in a
	 * row. */
	for (int stubs = 0; stubs < 3 && is_in_a_module(target); stubs++) {
		const uint8_t *code = past_endbr((const uint8_t *)target);

		/* A stub that has yet to be bound. Those of unprobed libraries never get here. */
		if (stubs && code[0] == 0x68)
			return true;
		if (!is_stub(code))
			return area_at(behind_door(code));
		target = *(const uintptr_t *)far_end(code + 2);
	}
	return false;
}

static void enter(uintptr_t key, uintptr_t sp)
{
	if (!record_try_enter(key, sp))
		percall_record_enter(&way, key, sp, 0, 0);
}

static void leave(uintptr_t sp)
{
	if (!record_try_exit(sp))
		percall_record_exit(&way, 0, sp, record_exit_timer());
}

/* Nothing would tell when unprobed code returns, so the call ends here, and says why. */
static void jump(uintptr_t target, uintptr_t sp)
{
	bool probed = is_probed(target);

	if (!record_try_tail(sp))
		percall_record_tail(sp);
	if (probed)
		return;
	enter(record_site_key(&unprobed), sp);
	leave(sp);
}

/* @pushed is the description and the argument; then comes the red zone. */
static void take_care(const uintptr_t *pushed)
{
	const struct patch_careful *careful = (const struct patch_careful *)pushed[0];
	uintptr_t argument = pushed[1], sp = (uintptr_t)(pushed + 2) + PATCH_RED_ZONE;

	if (careful->probe == PATCH_ENTER) {
		enter(argument, sp);
	} else if (careful->probe == PATCH_EXIT) {
		leave(sp);
	} else {
		for (uint32_t i = 0; i < careful->nr_own; i++) {
			if (argument >= careful->own[2 * i] && argument < careful->own[2 * i + 1])
				return;
		}
		jump(argument, sp);
	}
}

static RECORD_PROBE __attribute__((flatten, noinline)) void rare_step(uintptr_t argument,
								      uintptr_t sp, enum step step)
{
	if (step == STEP_TAIL)
		percall_record_tail(sp);
	else if (step == STEP_JUMP)
		jump(argument, sp);
	else
		take_care((const uintptr_t *)sp);
}

RECORD_PROBE void percall_patch_step(uintptr_t argument, uintptr_t sp, enum step step)
{
	if (step == STEP_ENTER)
		percall_record_enter(&way, argument, sp, 0, 0);
	else if (step == STEP_EXIT)
		percall_record_exit(&way, 0, sp, argument);
	else
		rare_step(argument, sp, step);
}

PERCALL_INLINE void probe_enter(uintptr_t key, uintptr_t sp)
{
	if (__builtin_expect(!record_try_enter(key, sp), 0))
		take_slowly(STEP_ENTER, key, sp);
}

PERCALL_INLINE void probe_exit(uintptr_t sp)
{
	if (__builtin_expect(!record_try_exit(sp), 0))
		take_slowly(STEP_EXIT, record_exit_timer(), sp);
}

PERCALL_INLINE void probe_jump(uintptr_t target, uintptr_t sp)
{
	if (__builtin_expect(!is_known_probe(target) || !record_try_tail(sp), 0))
		take_slowly(STEP_JUMP, target, sp);
}

static PROBE void on_enter(uintptr_t function)
{
	probe_enter(function, CALLER_SP + WORD);
}

PROBE void percall_patch_exit(void)
{
	probe_exit(CALLER_SP - WORD);
}

static PROBE void on_tail(uintptr_t target)
{
	probe_jump(target, CALLER_SP + WORD);
}

static PROBE void on_jump(void)
{
	probe_jump(*(const uintptr_t *)CALLER_SP, CALLER_SP + WORD);
}

static PROBE void on_import(const struct percall_site *site)
{
	probe_enter(record_site_key(site), CALLER_SP + WORD);
}

static PROBE void on_tail_import(const struct percall_site *site)
{
	if (__builtin_expect(!record_try_tail(CALLER_SP + WORD), 0))
		take_slowly(STEP_TAIL, 0, CALLER_SP + WORD);
	probe_enter(record_site_key(site), CALLER_SP + WORD);
}

/* Our return address is where the import's was. Its call may have had its probe taken out. */
static PROBE void on_return(void)
{
	uintptr_t sp = CALLER_SP - WORD;

	if (__builtin_expect(!record_try_exit(sp), 0) && record_top_sp() <= sp)
		take_slowly(STEP_EXIT, record_exit_timer(), sp);
}

static __attribute__((no_caller_saved_registers)) void on_prctl(int option, int mode, long filter)
{
	percall_confine_prctl(option, mode, filter);
}

static __attribute__((no_caller_saved_registers)) void on_syscall(long number, int first,
								  int second, long third)
{
	percall_confine_syscall(number, first, second, third);
}

static __attribute__((used)) typeof(on_enter) *const rehearsal_enter = on_enter;
static __attribute__((used)) typeof(percall_patch_exit) *const rehearsal_exit = percall_patch_exit;

/* A function with no frame, and the same jumps as a patched one. */
static __attribute__((noinline)) void rehearse(unsigned long steps)
{
	__asm__ __volatile__("0: jmp 1f\n"
			     ".pushsection percall_probes, \"ax\"\n"
			     "1: push %%rdi; lea 0b(%%rip), %%rdi; call *rehearsal_enter(%%rip)\n"
			     "pop %%rdi; jmp 2f\n"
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
	static void *const probes[PATCH_PROBES] = {
		[PATCH_ENTER] = on_enter,
		[PATCH_EXIT] = percall_patch_exit,
		[PATCH_TAIL] = on_tail,
		[PATCH_JUMP] = on_jump,
		[PATCH_IMPORT] = on_import,
		[PATCH_TAIL_IMPORT] = on_tail_import,
		[PATCH_RETURNED] = on_return,
		[PATCH_WRAP] = percall_patch_wrap,
		[PATCH_WRAP_COPY] = percall_patch_wrap_copy,
		[PATCH_CAREFUL] = percall_patch_careful,
		[PATCH_LOADED] = percall_patch_modules,
		[PATCH_FIND_FDE] = percall_patch_find_fde,
		[PATCH_PRCTL] = on_prctl,
		[PATCH_SYSCALL] = on_syscall,
	};

	for (int i = 0; i < PATCH_PROBES; i++)
		area->probes[i] = probes[i];
}
