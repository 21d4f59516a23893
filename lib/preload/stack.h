/* SPDX-License-Identifier: MIT */
#ifndef LIB_PRELOAD_STACK_H
#define LIB_PRELOAD_STACK_H

#include <pthread.h>

/*
 * libc's pthread_create(), but with more stack if @origin, the function that the program asked to
 * start, belongs to a runtime whose methods get probes.
 */
int stack_create_thread(pthread_t *thread, const pthread_attr_t *attributes,
			void *(*function)(void *), void *argument, void *origin);

/* Call in the first thread before Mono starts. @address is any in the module that holds Mono. */
void stack_prepare_mono(void *address);

#endif
