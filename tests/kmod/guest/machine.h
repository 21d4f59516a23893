/* SPDX-License-Identifier: MIT */
/* The guest, and the kernel's own figures that the module's are checked against. */
#ifndef TESTS_KMOD_MACHINE_H
#define TESTS_KMOD_MACHINE_H

#include <linux/perf_event.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define NOBODY 65534
#define PAGE 4096
#define MS 1000000LL

/* The emulators' counters for any event. arm64 has one more, for cycles only. */
#define GENERAL_COUNTERS 6

int cpu_count(void);
bool counts_are_exact(void);
void move_to(int cpu);
void become_nobody(void);

/* Executes exactly 2 * @rounds instructions, and a fixed few more. @rounds is at least 1. */
void spin(uint64_t rounds);
int64_t thread_time_ns(void);

long read_number(const char *path);
/* Returns 0, or -1 and sets errno. */
int write_number(const char *path, long number);
bool file_has(const char *path, const char *text);

/* Opens perf's own count of user-mode instructions; @attr holds whatever else is wanted. */
int perf_instructions(struct perf_event_attr attr, pid_t pid, int cpu);
uint64_t perf_value(int fd);

pthread_t start_thread(void *(*run)(void *), void *arg);
pid_t start_process(void (*run)(void));
/* Returns its exit status, or minus the signal that killed it. */
int finish_process(pid_t pid);
void kill_process(pid_t pid);

/* These return 0, or -1 and set errno. */
int module_load(const char *parameters);
int module_unload(void);
/* Whether every set has gone, or does within a few seconds. */
bool module_falls_idle(void);

#endif
