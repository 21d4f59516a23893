/* SPDX-License-Identifier: MIT */
/*
 * Names for code that a program generates. They cost a copy into memory, with no system call but
 * getpid(), and are kept whether or not percall is watching, so that it can attach at any time.
 * Any thread may call these, but no signal handler.
 */
#ifndef PERCALL_JIT_H
#define PERCALL_JIT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The longest name or file name, in bytes. */
#define PERCALL_CODE_NAME_MAX 65535

/**
 * percall_code_add() - name @size bytes of code at @start, in place of whatever was there
 * @name:	copied
 *
 * Call it before the code runs.
 *
 * Return: 0; -EINVAL for an empty range or name; -ENAMETOOLONG; -ENOSPC if the names in force
 * would take over 1 GiB; or the error of memfd_create() or mmap().
 */
int percall_code_add(const void *start, size_t size, const char *name);

/**
 * percall_code_source() - say where the code that was added at @start is defined
 *
 * Return: as percall_code_add().
 */
int percall_code_source(const void *start, const char *file, unsigned int line);

/**
 * percall_code_remove() - forget the name of the code that was added at @start
 *
 * Code that moves is removed, and added again.
 *
 * Return: as percall_code_add().
 */
int percall_code_remove(const void *start);

#ifdef __cplusplus
}
#endif

#endif
