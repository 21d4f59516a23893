/* SPDX-License-Identifier: MIT */
/*
 * Getting into a running process with ptrace. If the tool dies at any moment, the process goes on
 * correctly: a borrowed thread finishes its call and puts its own registers back.
 */
#ifndef TOOLS_INJECT_INJECT_H
#define TOOLS_INJECT_INJECT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define LIBC_SONAME "libc.so.6"

/* Whether the tool may look into @pid at all. A refusal names cause and cure. */
bool inject_may_read(pid_t pid, GError **error);

/* Opens /proc/@pid/mem for reading and writing, code included. A refusal names cause and cure. */
int inject_open_memory(pid_t pid, GError **error);

/* The address in @pid of a dynamic symbol of the loaded library with this @soname; or 0. */
uint64_t inject_find_symbol(pid_t pid, const char *soname, const char *symbol);

/* Whether any loaded object of @pid takes @symbol from another. */
bool inject_imports(pid_t pid, const char *symbol);

/*
 * Has @pid dlopen() the library at the tool's @path, which need not be visible to it. One thread
 * is borrowed, at a moment when it holds none of libc's locks; the others keep running.
 */
bool inject_library(pid_t pid, const char *path, GError **error);

/*
 * Has a borrowed thread of @pid call @function with up to six integer arguments. @image is what
 * proc_image() gave before @function was looked up: the address must not be used in a program
 * that was exec'd since, which may even be setuid.
 */
bool inject_call(pid_t pid, uint64_t image, uint64_t function, const uint64_t args[6],
		 uint64_t *result, GError **error);

struct inject_request {
	uint64_t args[6];
	uint64_t result;
};

/* The same for each of @requests, with one look at the process. Returns how many were made. */
size_t inject_calls(pid_t pid, uint64_t image, uint64_t function, struct inject_request *requests,
		    size_t count, GError **error);

/* When a thread began its wait, or 0; and how often it had left the CPU by then. */
struct sleep {
	int64_t start_us;
	long switches;
};

struct stopped_thread {
	pid_t tid;
	uint64_t pc, sp;
	uint64_t control_block; /* glibc's, which tops a stack that it has made; or 0 */

	/* private: */
	int signal;
	struct sleep sleep;
};

/*
 * Where a thread will go on, as the end of the general registers in an x86-64 signal frame has it:
 * struct sigcontext in the kernel's ABI. A borrowed thread has one on its stack too.
 */
struct way_back {
	uint64_t sp, pc, flags;
	uint16_t cs, gs, fs, ss;
};

/* Stops every thread of @pid. Returns an array of struct stopped_thread, or NULL. */
GArray *inject_stop(pid_t pid, GError **error);

/* Has @thread go on at @pc. */
bool inject_set_pc(struct stopped_thread *thread, uint64_t pc);

/* Lets the threads go, from the tool's thread that stopped them, and frees @threads. */
void inject_resume(GArray *threads);

/* Lets go of any thread that stopped too late. Call now and then. */
void inject_step(void);

/* Lets go of the threads that the tool held when it exec'd. */
void inject_let_go(void);

#endif
