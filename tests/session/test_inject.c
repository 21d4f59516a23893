// SPDX-License-Identifier: MIT
/* A borrowed or stopped thread must not be able to tell, whatever becomes of the tool. */
#include "tools/inject/inject.h"
#include "tools/inject/refusal.h"
#include "tools/util/memory.h"
#include "tools/util/proc.h"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static volatile struct {
	int ready, stop, calls;
} *shared;

static void test_refusals_name_cause_and_cure(G_GNUC_UNUSED void **state)
{
	static const struct {
		struct standing standing;
		const char *cause, *cure;
	} cases[] = {
		{ { .yama = 1 }, "ptrace_scope is 1", "ptrace_scope=0" },
		{ { .yama = 2 }, "ptrace_scope is 2", "sudo" },
		{ { .yama = 3, .capable = true }, "ptrace_scope is 3", "--mode sample" },
		{ { .yama = 1, .other_user = true }, "another user", "sudo" },
		{ { .undumpable = true }, "changed its user", "sudo" },
		{ { .root = true, .other_user = true }, "CAP_SYS_PTRACE", "--cap-add" },
		{ { .tracer = 1, .capable = true, .yama = 1 }, "debugger", "detach" },
		{ { .confined = true }, "seccomp", "outside" },
		{ { .capable = true, .yama = 1 }, "SELinux", "audit log" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *text = refusal_explain(&cases[i].standing, EPERM);

		if (!strstr(text, cases[i].cause) || !strstr(text, cases[i].cure))
			fail_msg("expected '%s' and '%s' in: %s", cases[i].cause, cases[i].cure,
				 text);
	}
}

#ifdef __x86_64__
/* Runs @body in a child, which is a copy of this process, so addresses mean the same in both. */
static pid_t start(bool (*body)(void))
{
	pid_t pid;

	shared->ready = shared->stop = shared->calls = 0;
	pid = fork();
	assert_true(pid >= 0);
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
		signal(SIGSEGV, SIG_DFL);
		shared->ready = 1;
		_exit(body() ? 0 : 1);
	}
	while (!shared->ready)
		g_usleep(1000);
	return pid;
}

static void finish(pid_t pid)
{
	int status;

	shared->stop = 1;
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);
}

/* Changes all that a function may, and needs more stack than a small fiber has. */
static uint64_t wreck(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f)
{
	volatile char deep[100000];

	for (size_t i = 0; i < sizeof(deep); i++)
		deep[i] = 1;
	free(malloc(100000));
	errno = EDOM;
	__asm__ volatile(".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
			 "pcmpeqb %%xmm\\n, %%xmm\\n\n.endr\n"
			 ".irp r, rcx,rdx,rsi,rdi,r8,r9,r10,r11\nor $-1, %%\\r\n.endr"
			 :
			 :
			 : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0", "xmm1",
			   "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7");
	if (__builtin_cpu_supports("avx"))
		__asm__ volatile("vzeroall");
	__atomic_add_fetch(&shared->calls, 1, __ATOMIC_RELAXED);
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f;
}

static bool call_wreck(pid_t pid, GError **error)
{
	uint64_t result = 0;

	return inject_call(pid, proc_image(pid), (uintptr_t)wreck,
			   (uint64_t[]){ 1, 10, 100, 1000, 10000, 100000 }, &result, error) &&
	       result == 654321;
}

static void disturb(pid_t pid, int times)
{
	for (int i = 0; i < times; i++) {
		g_autoptr(GError) error = NULL;
		GArray *threads;

		if (!call_wreck(pid, &error))
			fail_msg("%s", error ? error->message : "wrong result");
		threads = inject_stop(pid, NULL);
		assert_non_null(threads);
		inject_resume(threads);
	}
	assert_int_equal(shared->calls, times);
}

/* Keeps values in the flags, the red zone, and general, x87 and vector registers. */
static __attribute__((noinline)) bool spin_on_registers(void)
{
	static const uint64_t pattern[4] = { 11, 22, 33, 44 };
	uint64_t after[4] = { 0, 0, 33, 44 }, sum;
	long double extended = 1.25L;
	bool avx = __builtin_cpu_supports("avx");

	errno = ERANGE;
	if (avx)
		__asm__ volatile("vmovdqu %0, %%ymm9" : : "m"(pattern));
	__asm__ volatile("movdqu %[pattern], %%xmm9\n"
			 ".irp r, rdx,rsi,rdi,r8,r9,r10,r11\nmov $7, %%\\r\n.endr\n"
			 "movq $9, -128(%%rsp)\nstc\n"
			 "1: mov (%[stop]), %%ecx\njrcxz 1b\n"
			 "mov -128(%%rsp), %%rax\n"
			 ".irp r, rdx,rsi,rdi,r8,r9,r10,r11\nadc %%\\r, %%rax\n.endr\n"
			 "movdqu %%xmm9, %[after]"
			 : "=&a"(sum), "+t"(extended), [after] "+m"(after)
			 : [stop] "b"(&shared->stop), [pattern] "m"(pattern)
			 : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm9");
	if (avx)
		__asm__ volatile("vmovdqu %%ymm9, %0" : "=m"(after));
	return sum == 9 + 1 + 7 * 7 && extended == 1.25L && errno == ERANGE &&
	       !memcmp(after, pattern, sizeof(after));
}

static void test_registers_survive(G_GNUC_UNUSED void **state)
{
	pid_t pid = start(spin_on_registers);

	disturb(pid, 10);
	finish(pid);
}

/* None of these waits has a retry loop, and the signal mask must stay as it was. */
static bool wait_in_turn(void)
{
	struct epoll_event event;
	int epoll = epoll_create1(0);
	sigset_t set, mask;
	bool good = true;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_SETMASK, &set, NULL);
	while (good && !shared->stop) {
		int64_t start_us = g_get_monotonic_time();

		good = !poll(NULL, 0, 5) && !epoll_wait(epoll, &event, 1, 5) && !usleep(5000) &&
		       sigtimedwait(&set, NULL, &(struct timespec){ 0, 5000000 }) < 0 &&
		       errno == EAGAIN && g_get_monotonic_time() - start_us >= 20000;
	}
	sigprocmask(SIG_SETMASK, NULL, &mask);
	return good && sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGTERM);
}

static void test_waits_are_not_interrupted(G_GNUC_UNUSED void **state)
{
	pid_t pid = start(wait_in_turn);

	for (int i = 0; i < 40; i++) {
		shared->calls = 0;
		disturb(pid, 1);
		g_usleep(7000);
	}
	finish(pid);
}

static void *allocate(G_GNUC_UNUSED void *unused)
{
	void *volatile blocks[64] = {};

	for (unsigned int i = 0; !shared->stop; i++) {
		free(blocks[i % 64]);
		blocks[i % 64] = malloc(2000 + i % 5000);
		for (volatile int own_work = 0; own_work < 100;)
			own_work++;
	}
	return NULL;
}

static bool allocate_in_threads(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, allocate, NULL);
	allocate(NULL);
	return true;
}

static void test_never_inside_malloc(G_GNUC_UNUSED void **state)
{
	pid_t pid = start(allocate_in_threads);

	disturb(pid, 10);
	finish(pid);
}

static void doze(void)
{
	while (!shared->stop)
		usleep(1000);
}

/* Sleeps with its stack pointer at @sp, until *@stop. */
void doze_at(char *sp, volatile int *stop);
__asm__(".text; doze_at: push %rbx; push %rbp; mov %rsp, %rbp; mov %rdi, %rsp; mov %rsi, %rbx\n"
	"1: xor %edi, %edi; xor %esi, %esi; mov $1, %edx; mov $7, %eax; syscall\n" /* poll */
	"cmpl $0, (%rbx); je 1b; mov %rbp, %rsp; pop %rbp; pop %rbx; ret");

#define SPARE_BYTES 256
#define PAINT 0x5a

static char *carved;

static __attribute__((no_sanitize_address)) void *doze_deep_down(G_GNUC_UNUSED void *unused)
{
	char *sp = (char *)__builtin_frame_address(0) - 1024;

	memset(carved, PAINT, sp - carved);
	shared->ready = 2;
	doze_at(sp, &shared->stop);
	for (char *at = carved; at < sp - SPARE_BYTES; at++)
		if (*at != PAINT)
			_exit(1);
	_exit(0);
}

/* The thread's stack is the top of a larger mapping, as if other stacks lay below it. */
static bool doze_on_carved_stack(void)
{
	const size_t bytes = 1 << 20, stack_bytes = 128 << 10;
	pthread_attr_t attributes;
	pthread_t thread;

	carved = (char *)mmap(NULL, bytes + 4096, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mprotect(carved + bytes, 4096, PROT_NONE);
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, carved + bytes - stack_bytes, stack_bytes);
	pthread_create(&thread, &attributes, doze_deep_down, NULL);
	pthread_exit(NULL);
}

static void test_stack_is_spared(G_GNUC_UNUSED void **state)
{
	pid_t pid = start(doze_on_carved_stack);

	while (shared->ready != 2 || proc_live_thread(pid) == pid)
		g_usleep(1000);
	disturb(pid, 5);
	finish(pid);
}

static void *doze_above_guard(G_GNUC_UNUSED void *unused)
{
	char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mprotect(pages, 4096, PROT_NONE);
	shared->ready = 2;
	doze_at(pages + 4096 + 16, &shared->stop);
	return NULL;
}

/* Sleeping threads are tried first. */
static bool spin_beside_full_stack(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, doze_above_guard, NULL);
	return spin_on_registers();
}

static void test_full_stack_is_passed_over(G_GNUC_UNUSED void **state)
{
	pid_t pid = start(spin_beside_full_stack);

	while (shared->ready != 2)
		g_usleep(1000);
	disturb(pid, 5);
	finish(pid);
}

static bool doze_with_no_memory(void)
{
	setrlimit(RLIMIT_AS, &(struct rlimit){});
	shared->ready = 2;
	doze();
	return true;
}

static void test_no_memory_is_named(G_GNUC_UNUSED void **state)
{
	g_autoptr(GError) error = NULL;
	pid_t pid = start(doze_with_no_memory);

	while (shared->ready != 2)
		g_usleep(1000);
	assert_false(call_wreck(pid, &error));
	assert_non_null(strstr(error->message, "ulimit -v"));
	finish(pid);
}

/* The child is a copy of this process, so its code must be the same to the end of each page. */
static void test_no_stub_is_left(G_GNUC_UNUSED void **state)
{
	pid_t pid = start(spin_on_registers);
	g_autofree char *maps = proc_maps(pid);
	int memory = inject_open_memory(pid, NULL);
	struct region region;

	disturb(pid, 3);
	for (char *rest = maps; proc_next_region(&rest, &region);) {
		char theirs[4096];

		if (!region.executable || !region.inode)
			continue;
		assert_true(memory_read(memory, region.end - 4096, theirs, 4096));
		assert_memory_equal(theirs, (void *)(region.end - 4096), 4096);
	}
	close(memory);
	finish(pid);
}

#define LONG_WAIT_MS 1500

static bool wait_once(void)
{
	int64_t start_us = g_get_monotonic_time();
	struct epoll_event event;
	bool good = !epoll_wait(epoll_create1(0), &event, 1, LONG_WAIT_MS) &&
		    g_get_monotonic_time() - start_us >= LONG_WAIT_MS * 1000;

	shared->ready = 2;
	doze();
	return good;
}

/* Were the timeout started again each time, the wait would not end as long as this goes on. */
static void test_timeout_is_kept(G_GNUC_UNUSED void **state)
{
	pid_t pid;

	if (access("/proc/self/sched", R_OK))
		skip(); /* the kernel lacks CONFIG_SCHED_DEBUG */
	pid = start(wait_once);
	for (int i = 0; i < 40 && shared->ready != 2; i++) {
		g_usleep(LONG_WAIT_MS * 100);
		shared->calls = 0;
		disturb(pid, 1);
	}
	assert_int_equal(shared->ready, 2);
	finish(pid);
}

static void *doze_and_exit(G_GNUC_UNUSED void *unused)
{
	doze();
	_exit(0);
}

static bool leave_main_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, doze_and_exit, NULL);
	pthread_exit(NULL);
}

static void test_main_thread_has_exited(G_GNUC_UNUSED void **state)
{
	pid_t pid = start(leave_main_thread);

	while (proc_live_thread(pid) == pid)
		g_usleep(1000);
	disturb(pid, 3);
	finish(pid);
}

static void test_tool_killed_at_any_moment(G_GNUC_UNUSED void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(4);
	pid_t pid = start(spin_on_registers);

	/* If no call can be made at all, the loop would never end. */
	disturb(pid, 1);
	for (int i = 0; i < 60 || shared->calls == 1; i++) {
		pid_t tool = fork();

		if (!tool)
			for (;;)
				call_wreck(pid, NULL);
		g_usleep(g_rand_int_range(random, 0, 8000));
		kill(tool, SIGKILL);
		waitpid(tool, NULL, 0);
	}
	finish(pid);
}

static void test_tool_stopped_while_it_holds_threads(G_GNUC_UNUSED void **state)
{
	pid_t pid = start(spin_on_registers), tool = fork();

	if (!tool) {
		GArray *threads = inject_stop(pid, NULL);

		/* A long hold, in which the tool has been told to continue more than once. */
		g_usleep(500000);
		raise(SIGSTOP);
		shared->calls = 1;
		inject_resume(threads);
		_exit(0);
	}
	for (int i = 0; i < 3000 && proc_is_alive(tool); i++)
		g_usleep(10000);
	kill(tool, SIGKILL);
	waitpid(tool, NULL, 0);
	assert_int_equal(shared->calls, 1);
	finish(pid);
}

static bool exec_when_told(void)
{
	doze();
	return !execlp("sleep", "sleep", "600", NULL);
}

static bool is_sleep(pid_t pid)
{
	g_autofree char *name = proc_read(pid, "comm", NULL);

	return name && !strcmp(name, "sleep\n") && inject_find_symbol(pid, "libc.so.6", "malloc");
}

static void test_address_is_not_used_after_exec(G_GNUC_UNUSED void **state)
{
	g_autoptr(GError) error = NULL;
	pid_t pid = start(exec_when_told);
	uint64_t image = proc_image(pid);
	int status;

	shared->stop = 1;
	while (!is_sleep(pid) && proc_is_alive(pid))
		g_usleep(1000);
	assert_false(inject_call(pid, image, (uintptr_t)wreck, NULL, NULL, &error));
	kill(pid, SIGKILL);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, SIGKILL);
	assert_non_null(strstr(error->message, "exec'd"));
}

static void test_library_is_loaded(G_GNUC_UNUSED void **state)
{
	g_autoptr(GError) error = NULL;
	pid_t pid = start(wait_in_turn);
	Dl_info library;

	assert_int_equal(inject_find_symbol(pid, "libc.so.6", "qsort"),
			 (uintptr_t)dlsym(dlopen("libc.so.6", RTLD_NOW), "qsort"));
	assert_int_equal(inject_find_symbol(pid, "libc.so.6", "no_such_function"), 0);
	assert_int_equal(inject_find_symbol(pid, "libresolv.so.2", "inet_neta"), 0);

	assert_true(dladdr(dlsym(dlopen("libresolv.so.2", RTLD_NOW), "inet_neta"), &library));
	assert_true(inject_library(pid, library.dli_fname, NULL));
	assert_int_not_equal(inject_find_symbol(pid, "libresolv.so.2", "inet_neta"), 0);

	assert_false(inject_library(pid, "/etc/passwd", &error));
	assert_non_null(strstr(error->message, "ELF"));
	finish(pid);
}

#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_refusals_name_cause_and_cure),
#ifdef __x86_64__
		cmocka_unit_test(test_registers_survive),
		cmocka_unit_test(test_waits_are_not_interrupted),
		cmocka_unit_test(test_never_inside_malloc),
		cmocka_unit_test(test_stack_is_spared),
		cmocka_unit_test(test_full_stack_is_passed_over),
		cmocka_unit_test(test_no_memory_is_named),
		cmocka_unit_test(test_no_stub_is_left),
		cmocka_unit_test(test_timeout_is_kept),
		cmocka_unit_test(test_main_thread_has_exited),
		cmocka_unit_test(test_tool_killed_at_any_moment),
		cmocka_unit_test(test_tool_stopped_while_it_holds_threads),
		cmocka_unit_test(test_address_is_not_used_after_exec),
		cmocka_unit_test(test_library_is_loaded),
#endif
	};

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
