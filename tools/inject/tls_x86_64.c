// SPDX-License-Identifier: MIT
/*
 * dlopen() fills in a library's static TLS for the threads on glibc's list. pthread_create() sets
 * up a new thread's TLS first and lists it afterwards, so a thread that is being created meanwhile
 * is missed, and keeps zeros. That is no rare race: the creator wakes dlopen() as it unlocks
 * between the two. This waits for such creations to finish, and fills in what was missed.
 */
#include "tools/inject/tls.h"
#include "tools/inject/moment.h"
#include "tools/util/proc.h"

#define MAX_IMAGE_BYTES 256
#define MAX_TRIES 200

/* More than pthread_create()'s code, and than the frames of what it calls. */
#define CREATE_BYTES 8192
#define STACK_WORDS 64

struct block {
	uint64_t offset; /* below the thread pointer */
	size_t bytes;
	char image[MAX_IMAGE_BYTES];
};

static const char zeros[MAX_IMAGE_BYTES];

/* A handle is a struct link_map. It starts with the bias, and libc tells debuggers of the rest. */
static bool find_block(const struct target *target, uint64_t handle, struct block *block)
{
	uint64_t layout = target_symbol(target, target_object(target, LIBC_SONAME),
					"_thread_db_link_map_l_tls_offset");
	struct {
		uint32_t bits, count, offset;
	} field;
	uint64_t bias;

	if (!target_read(target, layout, &field, sizeof(field)) ||
	    !target_read(target, handle + field.offset, &block->offset, sizeof(block->offset)) ||
	    (int64_t)block->offset <= 0 || !target_read(target, handle, &bias, sizeof(bias)))
		return false;
	for (unsigned int i = 0; i < target->objects->len; i++) {
		const struct object *object = &g_array_index(target->objects, struct object, i);

		block->bytes = object->tls_bytes;
		if (object->bias == bias && block->bytes <= MAX_IMAGE_BYTES)
			return target_read(target, object->tls_image, block->image, block->bytes) &&
			       memcmp(block->image, zeros, block->bytes) != 0;
	}
	return false;
}

static bool may_be_creating(const struct target *target, uint64_t create,
			    const struct user_regs_struct *registers)
{
	uint64_t stack[STACK_WORDS];

	if (moment_is_waiting(registers))
		return false;
	if (registers->rip - create < CREATE_BYTES)
		return true;
	if (target_read(target, registers->rsp, stack, sizeof(stack)))
		for (int i = 0; i < STACK_WORDS; i++)
			if (stack[i] - create < CREATE_BYTES)
				return true;
	return false;
}

/* Adds to @cleared each thread that is seen outside pthread_create(). Returns whether all are. */
static bool repair_threads(const struct target *target, const struct block *block,
			   const GArray *threads, GHashTable *cleared)
{
	uint64_t create =
		target_symbol(target, target_object(target, LIBC_SONAME), "pthread_create");
	bool all = true;

	for (unsigned int i = 0; i < threads->len; i++) {
		pid_t tid = g_array_index(threads, struct stopped_thread, i).tid;
		struct user_regs_struct registers;
		char found[MAX_IMAGE_BYTES];

		if (g_hash_table_contains(cleared, GINT_TO_POINTER(tid)) ||
		    !thread_get_registers(tid, &registers))
			continue;
		if (target_read(target, registers.fs_base - block->offset, found, block->bytes) &&
		    !memcmp(found, zeros, block->bytes))
			target_write(target, registers.fs_base - block->offset, block->image,
				     block->bytes);
		if (may_be_creating(target, create, &registers))
			all = false;
		else
			g_hash_table_add(cleared, GINT_TO_POINTER(tid));
	}
	return all;
}

bool tls_repair(pid_t pid, uint64_t handle, GError **error)
{
	g_autoptr(GHashTable) cleared = g_hash_table_new(NULL, NULL);
	bool stopped = true, done;
	struct target target;
	struct block block;

	if (proc_status_number(pid, "Threads") == 1)
		return true;
	if (!target_open(&target, pid, error))
		return false;
	done = !find_block(&target, handle, &block);
	for (int tries = 0; stopped && !done && tries < MAX_TRIES; tries++) {
		GArray *threads;

		g_usleep(tries * 100);
		threads = inject_stop(pid, error);
		stopped = threads;
		if (threads) {
			done = repair_threads(&target, &block, threads, cleared);
			inject_resume(threads);
		}
	}
	target_close(&target);
	return stopped;
}
