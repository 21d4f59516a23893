// SPDX-License-Identifier: MIT
/* A thread that will go back to code which has moved must go on at the copy. */
#include "tools/inject/frames.h"
#include "tools/inject/stub.h"
#include "tools/patch/text.h"
#include "tools/util/proc.h"

#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <cmocka.h>

static volatile struct {
	int spinning, away, released;
} *shared;

#ifdef __x86_64__
/* The program is killed for running "old_code" once it is released. */
extern const char old_code[], copied_code[];
void spin(volatile int *spinning, volatile int *released);
__asm__(".text; spin: movl $1, (%rdi)\n"
	"old_code: cmpl $0, (%rsi); je old_code; ud2\n"
	"copied_code: xor %edi, %edi; mov $231, %eax; syscall");

#define OLD_BYTES 5

/* Since Linux 6.13. Such a guard is no mapping of its own. */
#define GUARD_INSTALL 102

static size_t handler_bytes;
static char spare_stack[16 << 20];
static bool handler_leaves;

static void stay_away(void)
{
	shared->away = 1;
	while (!shared->released)
		usleep(1000);
}

/* Goes on in another fiber, as a scheduler of green threads does, and comes back from there. */
static void stay_on_other_fiber(void)
{
	ucontext_t fiber, back;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = malloc(1 << 20), .ss_size = 1 << 20 };
	fiber.uc_link = &back;
	makecontext(&fiber, stay_away, 0);
	swapcontext(&back, &fiber);
}

static void on_signal(G_GNUC_UNUSED int number)
{
	volatile char *room = alloca(handler_bytes);

	room[0] = 1;
	if (handler_leaves)
		stay_on_other_fiber();
	else
		stay_away();
	room[0] = 2;
}

static void *spin_here(G_GNUC_UNUSED void *unused)
{
	pthread_sigmask(SIG_SETMASK, &(sigset_t){}, NULL);
	spin(&shared->spinning, &shared->released);
	return NULL;
}

static void on_main_stack(void)
{
	spin_here(NULL);
}

static void with_alternate_stack(void)
{
	sigaltstack(&(stack_t){ .ss_sp = spare_stack, .ss_size = sizeof(spare_stack) }, NULL);
	spin_here(NULL);
}

static void on_large_thread(void)
{
	pthread_attr_t large;
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, NULL);
	pthread_attr_init(&large);
	pthread_attr_setstacksize(&large, 64 << 20);
	pthread_create(&thread, &large, spin_here, NULL);
	pthread_join(thread, NULL);
}

static void on_fiber(void)
{
	ucontext_t fiber;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = spare_stack, .ss_size = sizeof(spare_stack) };
	makecontext(&fiber, on_main_stack, 0);
	setcontext(&fiber);
}

static void wait_until(const volatile int *flag, pid_t pid)
{
	while (!*flag && proc_is_alive(pid))
		g_usleep(1000);
}

static pid_t start(void (*body)(void))
{
	pid_t pid;

	shared->spinning = shared->away = shared->released = 0;
	pid = fork();
	assert_true(pid >= 0);
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
		signal(SIGILL, SIG_DFL);
		sigaction(SIGUSR1,
			  &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
			  NULL);
		body();
		_exit(1);
	}
	wait_until(&shared->spinning, pid);
	return pid;
}

static void divert_and_release(pid_t pid)
{
	g_autoptr(GArray) detours = g_array_new(false, false, sizeof(struct detour));
	int memory = inject_open_memory(pid, NULL), status;
	GArray *threads;

	for (struct detour detour = {}; detour.at < OLD_BYTES; detour.at++)
		g_array_append_val(detours, detour);
	threads = inject_stop(pid, NULL);
	assert_non_null(threads);
	assert_true(threads_divert(threads, memory, detours, (uintptr_t)old_code,
				   (uintptr_t)copied_code));
	inject_resume(threads);
	close(memory);
	shared->released = 1;
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);
}

static void from_handler(void (*body)(void), size_t bytes)
{
	pid_t pid;

	handler_bytes = bytes;
	pid = start(body);
	kill(pid, SIGUSR1);
	wait_until(&shared->away, pid);
	divert_and_release(pid);
}

static void test_deep_handlers(G_GNUC_UNUSED void **state)
{
	from_handler(on_main_stack, 1 << 20);
	from_handler(with_alternate_stack, 3 << 20);
	from_handler(on_fiber, 3 << 20);
	from_handler(on_large_thread, 40 << 20);
}

static void test_handler_deep_in_alternate_stack(G_GNUC_UNUSED void **state)
{
	from_handler(with_alternate_stack, 12 << 20);
}

static void test_handler_on_other_fiber(G_GNUC_UNUSED void **state)
{
	handler_leaves = true;
	from_handler(on_main_stack, 16);
	from_handler(on_fiber, 16);
	handler_leaves = false;
}

static bool note_frame(uint64_t pc, G_GNUC_UNUSED uint64_t address, void *found)
{
	*(bool *)found |= pc == (uintptr_t)old_code;
	return true;
}

/*
 * This process stands in for a stopped one, with a frame on either side of a guard page. The memory
 * is shared, so that only the search of the thread's stacks looks at it.
 */
static void test_frames_beyond_a_guard(G_GNUC_UNUSED void **state)
{
	char *stacks =
		mmap(NULL, 3 * 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct way_back *inner = (void *)(stacks + 512), *outer = (void *)(stacks + 2 * 4096 + 512);
	const struct stopped_thread thread = { .tid = getpid(),
					       .sp = (uintptr_t)stacks + 256,
					       .control_block = (uintptr_t)stacks + 3 * 4096 };
	int memory = inject_open_memory(getpid(), NULL);
	bool found = false;

	*inner = (struct way_back){ .sp = (uintptr_t)outer - 64,
				    .flags = USER_FLAGS,
				    .cs = USER_CS };
	*outer = (struct way_back){ .pc = (uintptr_t)old_code, .flags = USER_FLAGS, .cs = USER_CS };
	if (madvise(stacks + 4096, 4096, GUARD_INSTALL))
		munmap(stacks + 4096, 4096);
	assert_true(frames_visit(memory, &thread, 1, note_frame, &found));
	assert_true(found);
	close(memory);
}

static void test_borrowed_threads(G_GNUC_UNUSED void **state)
{
	for (int i = 0; i < 2; i++) {
		pid_t pid = start(i ? on_fiber : on_main_stack), tool = fork();

		if (!tool) {

			inject_call(pid, proc_image(pid), (uintptr_t)stay_away, NULL, NULL, NULL);
			_exit(0);
		}
		wait_until(&shared->away, tool);
		kill(tool, SIGKILL);
		waitpid(tool, NULL, 0);
		assert_true(shared->away);
		divert_and_release(pid);
	}
}
#else
static void test_deep_handlers(G_GNUC_UNUSED void **state)
{
	skip(); /* only x86-64 code is patched */
}
#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_deep_handlers),
#ifdef __x86_64__
		cmocka_unit_test(test_handler_deep_in_alternate_stack),
		cmocka_unit_test(test_handler_on_other_fiber),
		cmocka_unit_test(test_frames_beyond_a_guard),
		cmocka_unit_test(test_borrowed_threads),
#endif
	};

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
