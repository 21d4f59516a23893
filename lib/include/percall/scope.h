/* SPDX-License-Identifier: MIT */
/*
 * Macros that mark code for "percall run" and "percall top".
 *
 *	PERCALL_FUNCTION();		from here until the function returns
 *	PERCALL_SCOPE("parse");		from here until the end of the block
 *	PERCALL_BEGIN("flush");		from here...
 *	PERCALL_END();			...to here, in the same function
 *
 * Names are string literals. While no tool is recording, each macro tests one word. With
 * PERCALL_DISABLE defined they compile to nothing, and the library is not needed.
 */
#ifndef PERCALL_SCOPE_H
#define PERCALL_SCOPE_H

#include "arch.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PERCALL_SITE_FUNCTION 1 /* stands for the whole function that holds it */
#define PERCALL_SITE_BEGIN 2	/* ended by PERCALL_END */

/* A named piece of code. Every string but @name may be NULL; @module is then the file it is in. */
struct percall_site {
	const char *name;
	const char *signature;
	const char *module;
	const char *file;
	uint32_t line;
	uint32_t flags;
};

/* Saves each probe the jump through the PLT. */
#if __has_attribute(__noplt__)
#define PERCALL_NO_PLT_ __attribute__((__noplt__))
#else
#define PERCALL_NO_PLT_
#endif

/* What the macros are made of. */
extern const volatile uint32_t *percall_recording;
PERCALL_NO_PLT_ void percall_site_enter(const struct percall_site *site);
PERCALL_NO_PLT_ void percall_site_exit(const struct percall_site *site);
PERCALL_NO_PLT_ void percall_site_end(const struct percall_site *site);

#ifdef __cplusplus
}
#endif

#ifdef PERCALL_DISABLE

#define PERCALL_SCOPE(name) ((void)0)
#define PERCALL_FUNCTION() ((void)0)
#define PERCALL_BEGIN(name) ((void)0)
#define PERCALL_END() ((void)0)

#else

/* The barriers keep the calls from becoming jumps, which would move the stack pointer. */
PERCALL_INLINE const struct percall_site *
percall_call_if_on(void (*probe)(const struct percall_site *), const struct percall_site *site)
{
	if (__builtin_expect(!(*percall_recording & 1), 1))
		return 0;
	probe(site);
	percall_barrier();
	return site;
}

PERCALL_INLINE void percall_scope_exit(const struct percall_site *const *site)
{
	if (__builtin_expect(*site != 0, 0)) {
		percall_site_exit(*site);
		percall_barrier();
	}
}

#define PERCALL_SITE_(id, name, flags) \
	static const struct percall_site id = { name, 0, 0, __FILE__, __LINE__, flags }

#define PERCALL_NUMBERED_SCOPE_(n, name, flags)                        \
	PERCALL_SITE_(percall_site_##n, name, flags);                  \
	const struct percall_site *const percall_scope_##n             \
		__attribute__((cleanup(percall_scope_exit), unused)) = \
			percall_call_if_on(percall_site_enter, &percall_site_##n)
#define PERCALL_SCOPE_(n, name, flags) PERCALL_NUMBERED_SCOPE_(n, name, flags)

#define PERCALL_MARK_(probe, name, flags)                 \
	do {                                              \
		PERCALL_SITE_(percall_mark, name, flags); \
		percall_call_if_on(probe, &percall_mark); \
	} while (0)

#define PERCALL_SCOPE(name) PERCALL_SCOPE_(__COUNTER__, "" name, 0)
#define PERCALL_FUNCTION() \
	PERCALL_SCOPE_(__COUNTER__, __extension__ __PRETTY_FUNCTION__, PERCALL_SITE_FUNCTION)
#define PERCALL_BEGIN(name) PERCALL_MARK_(percall_site_enter, "" name, PERCALL_SITE_BEGIN)
#define PERCALL_END() PERCALL_MARK_(percall_site_end, "", 0)

#endif

#endif
