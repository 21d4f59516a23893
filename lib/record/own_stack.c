// SPDX-License-Identifier: MIT
#include "lib/record/own_stack.h"
#include "lib/counter/sys.h"
#include "lib/record/memory.h"

#include <assert.h>
#include <sys/syscall.h>

static_assert(offsetof(struct own_stack_user, current) == OWN_CURRENT &&
	      offsetof(struct own_stack_user, alternate) == OWN_ALTERNATE &&
	      offsetof(struct own_stack_user, alternate_bytes) == OWN_ALTERNATE_BYTES &&
	      offsetof(struct own_stack_user, waiting) == OWN_WAITING &&
	      offsetof(struct own_stack_user, roomy) == OWN_ROOMY);

__thread struct own_stack_user percall_own_stack_user;

/* For switch_x86_64.S. */
__attribute__((visibility("hidden"))) struct own_stack *percall_own_stack_spares[OWN_STACK_SPARES];
__attribute__((visibility("hidden"))) bool percall_own_stack_enabled;

static struct own_stack *top_of(void *memory, size_t bytes)
{
	struct own_stack *stack = memory ? (struct own_stack *)((char *)memory + bytes) - 1 : NULL;

	if (stack)
		stack->room = bytes - sizeof(*stack);
	return stack;
}

static struct own_stack *new_stack(size_t bytes)
{
	return top_of(percall_memory_map(bytes), bytes);
}

void percall_own_stack_enable(bool on)
{
	for (int i = 0; on && i < OWN_STACK_SPARES; i++) {
		if (!percall_own_stack_spares[i])
			percall_own_stack_spares[i] = new_stack(OWN_STACK_SPARE_BYTES);
		on = percall_own_stack_spares[i];
	}
	__atomic_store_n(&percall_own_stack_enabled, on, __ATOMIC_RELEASE);
}

struct own_stack *percall_own_stack_adopt(void)
{
#ifdef __x86_64__
	if (!percall_own_stack_user.own)
		percall_own_stack_user.own = new_stack(OWN_STACK_BYTES);
#endif
	return percall_own_stack_user.own;
}

void percall_own_stack_free(struct own_stack *stack)
{
	struct own_stack_user *user = &percall_own_stack_user;

	if (!stack)
		return;
	if (stack == user->own) {
		void *roomy = __atomic_exchange_n(&user->roomy, NULL, __ATOMIC_RELAXED);

		user->own = user->current = NULL;
		if (roomy)
			percall_syscall(SYS_munmap, roomy, OWN_STACK_BYTES);
	}
	percall_barrier();
	percall_memory_unmap((char *)(stack + 1) - OWN_STACK_BYTES, OWN_STACK_BYTES);
}

struct own_stack *percall_own_stack_lend(void *memory)
{
	struct own_stack *before = percall_own_stack_user.current;

	percall_own_stack_user.current = top_of(memory, OWN_STACK_LENT_BYTES);
	return before;
}

void percall_own_stack_reclaim(struct own_stack *before)
{
	percall_own_stack_user.current = before ?: percall_own_stack_user.own;
}

static bool is_in_use_at(const struct own_stack *stack, uintptr_t sp)
{
	return stack && (stack->program_sp == sp || own_stack_holds(stack, sp));
}

struct own_stack *percall_own_stack_at(uintptr_t sp)
{
	for (int i = 0; i < OWN_STACK_SPARES; i++)
		if (is_in_use_at(percall_own_stack_spares[i], sp))
			return percall_own_stack_spares[i];
	return is_in_use_at(percall_own_stack_user.current, sp) ? percall_own_stack_user.current
								: NULL;
}
