// SPDX-License-Identifier: MIT
/* The CPU's own event names. libpfm4 is large, so a program loads it only when it uses one. */
#include "lib/set/names.h"

#include <dlfcn.h>
#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>

/* libpfm4 fills its tables as it goes, with no lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __typeof__(pfm_get_os_event_encoding) *get_encoding;

/*
 * Naming dlopen() would draw a warning from every static link. In a static program dlsym() does
 * not find it, and such names are then unavailable.
 */
static void *open_library(const char *name)
{
	__typeof__(dlopen) *open = dlsym(RTLD_DEFAULT, "dlopen");

	return open ? open(name, RTLD_NOW | RTLD_LOCAL) : NULL;
}

static bool load(void)
{
	__typeof__(pfm_initialize) *initialize;
	void *library;

	if (get_encoding)
		return true;
	library = open_library("libpfm.so.4");
	if (!library)
		return false;
	initialize = dlsym(library, "pfm_initialize");
	if (initialize && initialize() == PFM_SUCCESS)
		get_encoding = dlsym(library, "pfm_get_os_event_encoding");
	return get_encoding;
}

int percall_pfm_encode(const char *name, struct percall_event *event)
{
	struct perf_event_attr attr = {};
	pfm_perf_encode_arg_t request = { .attr = &attr, .size = sizeof(request) };
	int result;

	pthread_mutex_lock(&lock);
	result =
		load() ? get_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request) : PFM_ERR_NOINIT;
	pthread_mutex_unlock(&lock);

	if (result == PFM_ERR_NOINIT)
		return -ELIBACC;
	if (result != PFM_SUCCESS)
		return result == PFM_ERR_NOTFOUND ? -ENOENT : -EINVAL;
	event->type = attr.type;
	event->config = attr.config;
	event->config1 = attr.config1;
	event->config2 = attr.config2;
	return 0;
}
