// SPDX-License-Identifier: MIT
/* Measures its own address space, or sets itself a limit and then needs nearly all of it. */
#include "paths.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIB (1L << 20)
#define THREADS 200
#define THREAD_STACK (64 << 10)

static pthread_barrier_t barrier;
static char stacks[THREADS][THREAD_STACK] __attribute__((aligned(4096)));

static long status_bytes(const char *field)
{
	FILE *file = fopen("/proc/self/status", "re");
	char line[256];
	long kib = 0;

	while (file && fgets(line, sizeof(line), file))
		if (!strncmp(line, field, strlen(field)))
			kib = strtol(line + strlen(field), NULL, 10);
	if (!file || fclose(file))
		exit(2);
	return kib << 10;
}

static void set_limit(int resource, rlim_t value)
{
	if (setrlimit(resource, &(struct rlimit){ value, value }))
		exit(2);
}

static void take(long bytes)
{
	void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	puts(pages == MAP_FAILED ? "no room" : "room");
}

static void *call_and_wait(void *nothing)
{
	leaf();
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	return nothing;
}

/* Returns by how much they made the address space grow. */
static long with_threads(void (*meanwhile)(long), long argument)
{
	long before = status_bytes("VmSize:"), growth;
	pthread_t threads[THREADS];
	pthread_attr_t attributes;

	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	pthread_attr_init(&attributes);
	for (int i = 0; i < THREADS; i++) {
		pthread_attr_setstack(&attributes, stacks[i], THREAD_STACK);
		if (pthread_create(&threads[i], &attributes, call_and_wait, NULL))
			exit(2);
	}
	pthread_barrier_wait(&barrier);
	growth = status_bytes("VmSize:") - before;
	if (meanwhile)
		meanwhile(argument);
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return growth;
}

static void fill_signal_queue(void)
{
	sigset_t set;
	int queued = 0;

	sigemptyset(&set);
	sigaddset(&set, SIGRTMIN);
	sigprocmask(SIG_BLOCK, &set, NULL);
	set_limit(RLIMIT_SIGPENDING, 4);
	for (double start = cpu_ms(); cpu_ms() < start + 100;)
		many_paths();
	while (!sigqueue(getpid(), SIGRTMIN, (union sigval){}))
		queued++;
	printf("%d queued\n", queued);
}

/* Prints how many of percall's mappings a core dump would hold. */
static void count_dumped(void)
{
	FILE *file = fopen("/proc/self/smaps", "re");
	int ours = 0, dumped = 0;
	char line[512];

	while (file && fgets(line, sizeof(line), file)) {
		ours |= !!strstr(line, "/memfd:percall:");
		if (strncmp(line, "VmFlags:", 8) != 0)
			continue;
		/* Only percall's private pages are kept from huge pages here. */
		dumped += (ours || strstr(line, " nh")) && !strstr(line, " dd");
		ours = 0;
	}
	if (!file || fclose(file))
		exit(2);
	printf("%d\n", dumped);
}

int main(int, char **argv)
{
	const char *what = argv[1];

	puts(what);
	if (!strcmp(what, "start")) {
		leaf();
		printf("%ld\n", status_bytes("VmPeak:") >> 10);
	} else if (!strcmp(what, "thread")) {
		printf("%ld\n", with_threads(NULL, 0) / THREADS >> 10);
	} else if (!strcmp(what, "paths")) {
		many_paths();
		count_dumped();
	} else if (!strcmp(what, "addresses")) {
		set_limit(RLIMIT_AS, status_bytes("VmSize:") + 32 * MIB);
		many_paths();
		take(30 * MIB);
	} else if (!strcmp(what, "data")) {
		set_limit(RLIMIT_DATA, status_bytes("VmData:") + 32 * MIB);
		with_threads(take, 30 * MIB);
	} else if (!strcmp(what, "files")) {
		set_limit(RLIMIT_FSIZE, 4096);
		set_limit(RLIMIT_NOFILE, 0);
		many_paths();
		fflush(stdout);
		if (!fork())
			_exit(0);
	} else {
		fill_signal_queue();
	}
	return 0;
}
