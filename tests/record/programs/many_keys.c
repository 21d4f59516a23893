// SPDX-License-Identifier: MIT
/* Link it into a program to use up the thread-specific keys that need no memory, before all else.
 */
#include <pthread.h>

static __attribute__((no_instrument_function)) void make_keys(void)
{
	pthread_key_t key;

	for (int i = 0; i < 40; i++)
		pthread_key_create(&key, NULL);
}

static __attribute__((used, section(".preinit_array"))) void (*const early)(void) = make_keys;
