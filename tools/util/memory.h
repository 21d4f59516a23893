/* SPDX-License-Identifier: MIT */
/*
 * Another process's memory. @memory is a descriptor of /proc/PID/mem. That stays with the program,
 * so an exec or a reused pid is safe.
 */
#ifndef TOOLS_UTIL_MEMORY_H
#define TOOLS_UTIL_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All or nothing, though a failure may leave a part copied. A write that fails sets errno. */
bool memory_read(int memory, uint64_t address, void *to, size_t size);
bool memory_write(int memory, uint64_t address, const void *from, size_t size);

/*
 * Whether this kernel lets only a tracer write to read-only memory, such as code. Linux 7.3 does by
 * default (proc_mem.force_override). Then memory_write() fails there with EIO, unless the caller
 * has one of the process's threads in a ptrace stop.
 */
bool memory_needs_tracer(void);

/* Reads up to the first hole. Returns how many bytes. */
size_t memory_read_some(int memory, uint64_t address, void *to, size_t size);

/* Reads as much of a string as fits. */
void memory_read_string(int memory, uint64_t address, char *text, size_t size);

/* Maps the memfd of another process, if it has @size bytes and cannot shrink under us; or NULL. */
void *memory_map_sealed(int fd, size_t size);

#endif
