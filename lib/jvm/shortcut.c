// SPDX-License-Identifier: MIT
/*
 * A JNI call costs more than all the rest of a probe, mostly in the two changes of thread state
 * that let the callee use the VM. Probes do not, so the start of the wrapper that HotSpot compiles
 * for a native method is overwritten with a jump to the probe. That then runs as the VM's own leaf
 * routines do: Java code expects no register to survive a call but those that C keeps too.
 *
 * The jump replaces the first instruction in one store, as HotSpot does when it retires a method.
 * Whenever something is not as expected, calls simply stay with JNI.
 */
#include "lib/jvm/agent.h"

#ifdef __x86_64__

#include "lib/record/record.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#define MAX_WRAPPER_BYTES 1024
#define JUMP_BYTES 5
#define ISLAND_BYTES 4096
#define ISLAND_STEP (16L << 20)
#define ISLAND_REACH (1L << 30)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Of a member of HotSpot's Method; 0 if it is not known. */
static uint64_t method_offset(const char *name)
{
	const struct vm_field *field = vm_field("Method", name);

	return field ? field->offset : 0;
}

static bool is_near(const void *a, const void *b, long reach)
{
	return __builtin_labs((intptr_t)a - (intptr_t)b) < reach;
}

/* A jump to @function that a 32-bit jump from @from can reach, or NULL. */
static const uint8_t *far_jump(uint8_t *from, const void *function)
{
	static const uint8_t indirect[] = { 0xff, 0x25, 0, 0, 0, 0 }; /* jmp *0(%rip) */
	uint8_t *island = MAP_FAILED;

	if (is_near(from, function, INT32_MAX - MAX_WRAPPER_BYTES))
		return function;
	for (long step = -ISLAND_REACH; step <= ISLAND_REACH; step += ISLAND_STEP) {
		island = mmap(from - (uintptr_t)from % ISLAND_BYTES + step, ISLAND_BYTES,
			      PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (island == MAP_FAILED || is_near(from, island, ISLAND_REACH + ISLAND_STEP))
			break;
		munmap(island, ISLAND_BYTES);
		island = MAP_FAILED;
	}
	if (island == MAP_FAILED)
		return NULL;
	memcpy(mempcpy(island, indirect, sizeof(indirect)), &function, sizeof(function));
	percall_record_probe_range((uintptr_t)island, (uintptr_t)island + ISLAND_BYTES);
	return mprotect(island, ISLAND_BYTES, PROT_READ | PROT_EXEC) ? NULL : island;
}

static bool overwrite(uint8_t *entry, const void *function)
{
	static const uint8_t stack_probe[] = { 0x89, 0x84, 0x24 }; /* mov %eax, disp32(%rsp) */
	static bool out_of_reach;
	uint64_t old = __atomic_load_n((uint64_t *)entry, __ATOMIC_RELAXED), new;
	const uint8_t *target;

	if (out_of_reach || memcmp(&old, stack_probe, sizeof(stack_probe)) != 0)
		return false;
	target = far_jump(entry, function);
	out_of_reach = !target;
	if (!target)
		return false;
	new = old >> 40 << 40 | (uint64_t)(uint32_t)(target - (entry + JUMP_BYTES)) << 8 | 0xe9;
	return __atomic_compare_exchange_n((uint64_t *)entry, &old, new, false, __ATOMIC_SEQ_CST,
					   __ATOMIC_RELAXED);
}

bool shortcut_make(jmethodID method, const void *return_address, const void *function)
{
	static uint64_t code_offset, entry_offset;
	static bool looked;
	bool made = false;
	uint8_t *entry;

	if (!method || pthread_mutex_trylock(&lock))
		return false;
	if (!looked) {
		code_offset = method_offset("_code");
		entry_offset = method_offset("_from_compiled_entry");
		looked = true;
	}
	/* We were called by this very wrapper, so it is the right one and cannot be freed now. */
	if (code_offset && entry_offset && *(void **)(*(char **)method + code_offset)) {
		entry = *(uint8_t **)(*(char **)method + entry_offset);
		if ((uintptr_t)return_address - (uintptr_t)entry < MAX_WRAPPER_BYTES &&
		    (uintptr_t)entry % 8 == 0)
			made = overwrite(entry, function);
		if (made)
			percall_record_probe_range((uintptr_t)entry, (uintptr_t)entry + JUMP_BYTES);
	}
	pthread_mutex_unlock(&lock);
	return made;
}

#else

bool shortcut_make(jmethodID method UNUSED, const void *return_address UNUSED,
		   const void *function UNUSED)
{
	return false;
}

#endif
