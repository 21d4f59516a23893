// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "tests/kmod/guest/case.h"
#include "tests/kmod/guest/machine.h"

int cpu_count(void)
{
	return sysconf(_SC_NPROCESSORS_CONF);
}

/* QEMU's arm64 counters follow the whole machine's instruction count. */
bool counts_are_exact(void)
{
#ifdef __aarch64__
	return cpu_count() == 1;
#else
	return true;
#endif
}

void move_to(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	OK(sched_setaffinity(0, sizeof(cpus), &cpus));
}

void become_nobody(void)
{
	OK(setgroups(0, NULL));
	OK(setgid(NOBODY));
	OK(setuid(NOBODY));
}

__attribute__((noinline)) void spin(uint64_t rounds)
{
#ifdef __aarch64__
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc", "memory");
#else
	asm volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc", "memory");
#endif
}

int64_t thread_time_ns(void)
{
	struct timespec now;

	OK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now));
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

long read_number(const char *path)
{
	int fd = open(path, O_RDONLY);
	char text[32] = "";

	OK(fd);
	OK(read(fd, text, sizeof(text) - 1));
	close(fd);
	return strtol(text, NULL, 10);
}

int write_number(const char *path, long number)
{
	int fd = open(path, O_WRONLY), written;

	OK(fd);
	written = dprintf(fd, "%ld", number);
	close(fd);
	return written < 0 ? -1 : 0;
}

bool file_has(const char *path, const char *text)
{
	FILE *file = fopen(path, "r");
	bool found = false;
	char line[512];

	CHECK(file);
	while (!found && fgets(line, sizeof(line), file))
		found = strstr(line, text);
	fclose(file);
	return found;
}

int perf_instructions(struct perf_event_attr attr, pid_t pid, int cpu)
{
	int fd;

	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_INSTRUCTIONS;
	attr.exclude_hv = 1;
	attr.exclude_kernel = !attr.exclude_user;
	fd = syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
	OK(fd);
	return fd;
}

uint64_t perf_value(int fd)
{
	uint64_t value = 0;

	EQUAL(read(fd, &value, sizeof(value)), sizeof(value));
	return value;
}

pthread_t start_thread(void *(*run)(void *), void *arg)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 * 1024);
	EQUAL(pthread_create(&thread, &attr, run, arg), 0);
	pthread_attr_destroy(&attr);
	return thread;
}

pid_t start_process(void (*run)(void))
{
	pid_t pid = fork();

	OK(pid);
	if (pid)
		return pid;
	run();
	_exit(0);
}

int finish_process(pid_t pid)
{
	int status;

	EQUAL(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)), pid);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

void kill_process(pid_t pid)
{
	OK(kill(pid, SIGKILL));
	EQUAL(finish_process(pid), -SIGKILL);
}

int module_load(const char *parameters)
{
	int fd = open("/percall.ko", O_RDONLY), result;

	OK(fd);
	result = syscall(SYS_finit_module, fd, parameters, 0);
	close(fd);
	return result;
}

int module_unload(void)
{
	return syscall(SYS_delete_module, "percall", O_NONBLOCK);
}

bool module_falls_idle(void)
{
	for (int tries = 0; tries < 500; tries++) {
		if (!read_number("/sys/module/percall/refcnt"))
			return true;
		usleep(10000);
	}
	return false;
}
