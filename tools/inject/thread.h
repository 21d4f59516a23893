/* SPDX-License-Identifier: MIT */
/* One thread under ptrace. */
#ifndef TOOLS_INJECT_THREAD_H
#define TOOLS_INJECT_THREAD_H

#include "tools/inject/inject.h"

#include <sys/user.h>

/*
 * What the kernel leaves for an interrupted system call that it may restart: include/linux/errno.h
 */
#define ERESTARTSYS 512
#define ERESTARTNOINTR 513
#define ERESTARTNOHAND 514
#define ERESTART_RESTARTBLOCK 516

/* Stops one thread. Returns 0, or an errno: ESRCH if it has ended, ETIMEDOUT if it is stuck. */
int thread_stop(struct stopped_thread *thread, pid_t tid);
void thread_resume(const struct stopped_thread *thread);

/*
 * Writes whole words, to code too. The kernel allows a tracer this even where it refuses such
 * writes to /proc/PID/mem.
 */
bool thread_write(const struct stopped_thread *thread, uint64_t address, const void *from,
		  size_t size);

bool thread_get_registers(pid_t tid, struct user_regs_struct *registers);
bool thread_set_registers(pid_t tid, const struct user_regs_struct *registers);

#endif
