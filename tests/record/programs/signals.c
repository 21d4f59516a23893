// SPDX-License-Identifier: MIT
/* A fast timer interrupts hot calls. Prints how often each function ran. "alt": on a small
 * alternate stack; "disarm": on one with SS_AUTODISARM, in main()'s frame; "jump": handlers leave
 * by siglongjmp. */
#include "common.h"

#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

#define SIGNALS 2000
#define SS_AUTODISARM (int)(1U << 31)

static volatile long handled, leaves;
static sigjmp_buf start;
static int jump;

static KEEP void in_handler(void)
{
	handled++;
}

static KEEP void handler(int signal)
{
	(void)signal;
	in_handler();
	if (jump)
		siglongjmp(start, 1);
}

static KEEP void leaf(void)
{
	leaves++;
}

/* gcc gives up the frame before it jumps to the exit hook. */
static KEEP void branch(void)
{
	char room[3000];

	leaf();
	__asm__ __volatile__("" : : "r"(room) : "memory");
}

static KEEP void after(void)
{
	STAY();
}

int main(int argc, char **argv)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };
	struct itimerval fast = { { 0, 150 }, { 0, 150 } };
	long size = SIGSTKSZ;
	char own[1 << 16];

	jump = argc > 1 && strstr(argv[1], "jump");
	if (argc > 1 && strstr(argv[1], "alt")) {
		char *pages = mmap(NULL, size + 65536, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		mprotect(pages, 65536, PROT_NONE);
		sigaltstack(&(stack_t){ .ss_sp = pages + 65536, .ss_size = size }, NULL);
	}
	if (argc > 1 && strstr(argv[1], "disarm"))
		sigaltstack(&(stack_t){ .ss_sp = own,
					.ss_flags = SS_AUTODISARM,
					.ss_size = sizeof(own) },
			    NULL);
	sigaction(SIGALRM, &action, NULL);
	/* If siglongjmp() unblocked the signal, slow handlers would pile up on their small stack.
	 */
	if (!sigsetjmp(start, 0))
		setitimer(ITIMER_REAL, &fast, NULL);
	sigprocmask(SIG_SETMASK, &action.sa_mask, NULL);
	while (handled < SIGNALS)
		branch();
	signal(SIGALRM, SIG_IGN);
	after();
	printf("%ld %ld\n", handled, leaves);
	return 0;
}
