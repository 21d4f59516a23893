/* SPDX-License-Identifier: MIT */
/*
 * Call these before a program's prctl() or syscall(), with the same arguments. If it is about to
 * make system calls fatal to itself, libpercall stops making them.
 */
#ifndef LIB_CONFINE_CONFINE_H
#define LIB_CONFINE_CONFINE_H

void percall_confine_prctl(int option, int mode, long filter);
void percall_confine_syscall(long number, int first, int second, long third);

#endif
