// SPDX-License-Identifier: MIT
/*
 * Borrows a thread for one call. The tool only points the thread at the stub, in a single ptrace
 * request, and lets go at once. The stub and its mailbox lie in the unused ends of pages that the
 * process already has, so nothing needs to be allocated first. Both are wiped afterwards.
 */
#include "tools/inject/frames.h"
#include "tools/inject/moment.h"
#include "tools/inject/refusal.h"
#include "tools/inject/stub.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

#include <cpuid.h>
#include <sys/file.h>
#include <sys/syscall.h>

#define PAGE_BYTES 4096
#define SYSCALL_BYTES 2
#define CALL_TIMEOUT_US (20 * G_USEC_PER_SEC)
#define LEAVE_TIMEOUT_US G_USEC_PER_SEC

/* x87, SSE, AVX, AVX-512 and APX */
#define XSAVE_COMPONENTS (0xe7 | 1 << 19)

#define STUB_BYTES ((size_t)(inject_stub_end - inject_stub))

/**
 * struct errand - one call, and the spare bytes that it takes
 * @start:	where the text goes. The order and the stub follow.
 * @before:	what was there
 * @shared:	the stub was there already, so the thread of a killed tool may still be in it
 */
struct errand {
	struct order order;
	char text[CALL_TEXT_BYTES];
	uint64_t start, stub;
	uint8_t before[PAGE_BYTES];
	bool shared;
	pid_t tid;
};

/* The last @bytes of the page in which a segment ends at @end, if they are unused. */
static uint64_t spare_bytes(uint64_t end, size_t bytes)
{
	uint64_t start = ((end + PAGE_BYTES - 1) & -PAGE_BYTES) - bytes;

	return end && start >= end ? start : 0;
}

/*
 * Shared libraries only: the loader keeps its first allocations behind its own variables, and a
 * program's heap may start right behind its own. libc is first choice, as it is never unloaded.
 */
static uint64_t find_room(const struct target *target, bool code, size_t bytes)
{
	const struct object *libc = target_object(target, LIBC_SONAME);
	uint64_t room = spare_bytes(code ? libc->code_end : libc->data_end, bytes);

	for (unsigned int i = target->objects->len; !room && i--;) {
		const struct object *object = &g_array_index(target->objects, struct object, i);

		if (code || g_str_has_prefix(object->soname, "lib"))
			room = spare_bytes(code ? object->code_end : object->data_end, bytes);
	}
	return room;
}

/* Does what the kernel would have done on the way back from an interrupted system call. */
static void prepare_restart(struct user_regs_struct *registers)
{
	long code = -(long)registers->rax;

	if ((long)registers->orig_rax >= 0 &&
	    (code == ERESTARTSYS || code == ERESTARTNOINTR || code == ERESTARTNOHAND ||
	     code == ERESTART_RESTARTBLOCK)) {
		registers->rax =
			code == ERESTART_RESTARTBLOCK ? SYS_restart_syscall : registers->orig_rax;
		registers->rip -= SYSCALL_BYTES;
	}
	registers->orig_rax = -1;
}

static bool send_off(const struct target *target, struct moment *moment, struct errand *errand)
{
	const struct stopped_thread *thread = &moment->thread;
	struct user_regs_struct *registers = &moment->registers;
	const struct order *order = &errand->order;
	struct loan loan = { .word = order->ticket };
	uint64_t address = registers->rsp - RED_ZONE_BYTES - sizeof(loan);

	prepare_restart(registers);
	loan.back = (struct way_back){
		.sp = registers->rsp, .pc = registers->rip, .flags = USER_FLAGS, .cs = USER_CS
	};
	registers->rip = errand->stub;
	registers->rsp = address + offsetof(struct loan, word);

	/* After an exec, these addresses would be another program's. */
	if (proc_image(target->pid) != target->image ||
	    !memory_read(target->memory, errand->start, errand->before, order->bytes + STUB_BYTES))
		return false;
	errand->shared = !memcmp(errand->before + order->bytes, inject_stub, STUB_BYTES);
	errand->tid = thread->tid;
	return thread_write(thread, errand->stub - sizeof(*order), order, sizeof(*order)) &&
	       thread_write(thread, errand->start, errand->text, order->bytes - sizeof(*order)) &&
	       thread_write(thread, errand->stub, inject_stub, STUB_BYTES) &&
	       thread_write(thread, address, &loan, sizeof(loan)) &&
	       thread_set_registers(thread->tid, registers);
}

static bool wait_for_mail(const struct target *target, const struct order *order, struct call *call,
			  GError **error)
{
	int64_t deadline_us = g_get_monotonic_time() + CALL_TIMEOUT_US;
	struct mailbox mail;

	for (int tries = 1; g_get_monotonic_time() < deadline_us; tries++) {
		g_usleep(MIN(tries * 20, 5000));
		if (!memory_read(target->memory, order->mailbox, &mail, sizeof(mail)))
			return fail(error, "process %d ended or exec'd while percall was attaching",
				    target->pid);
		if (mail.ticket == ~order->ticket)
			return fail(error,
				    "process %d has no memory left for percall to start in; raise "
				    "its 'ulimit -v', '-d' or '-l', or use --mode sample",
				    target->pid);
		/* Read again, since the first copy may be from before the ticket was written. */
		if (mail.ticket == order->ticket &&
		    memory_read(target->memory, order->mailbox, &mail, sizeof(mail))) {
			call->result = mail.result;
			call->excuse = mail.excuse;
			call->err = mail.err;
			return true;
		}
	}
	return fail(error,
		    "process %d does not answer: it is stopped, out of memory, or holds a lock of "
		    "the loader; --mode sample needs no help from it",
		    target->pid);
}

static bool has_xsave(void)
{
	unsigned int eax, ebx, ecx, edx;

	return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_OSXSAVE);
}

static bool is_outside_stub(uint64_t pc, G_GNUC_UNUSED uint64_t address, void *errand)
{
	return pc - ((const struct errand *)errand)->stub >= STUB_BYTES;
}

/* The thread has a few instructions to go after its mail, and a signal may come in those. */
static void wipe(const struct target *target, struct errand *errand)
{
	int64_t deadline_us = g_get_monotonic_time() + LEAVE_TIMEOUT_US;
	struct stopped_thread thread;

	while (!errand->shared && !thread_stop(&thread, errand->tid)) {
		bool has_left = is_outside_stub(thread.pc, 0, errand);

		if (has_left && proc_image(target->pid) == target->image &&
		    frames_visit(target->memory, &thread, 1, is_outside_stub, errand)) {
			thread_write(&thread, errand->start, errand->before,
				     errand->order.bytes + STUB_BYTES);
			thread_write(&thread, errand->order.mailbox, &(struct mailbox){},
				     sizeof(struct mailbox));
		}
		thread_resume(&thread);
		if (has_left || g_get_monotonic_time() > deadline_us)
			return;
		g_usleep(500);
	}
}

static bool borrow(const struct target *target, struct errand *errand, struct call *call,
		   GError **error)
{
	struct moment moment;
	bool made;

	if (!moment_find(target, &moment, error))
		return false;
	made = send_off(target, &moment, errand);
	thread_resume(&moment.thread);
	if (!made)
		return fail(error, "process %d ended or exec'd while percall was attaching",
			    target->pid);
	made = wait_for_mail(target, &errand->order, call, error);
	if (made)
		wipe(target, errand);
	return made;
}

bool call_make(const struct target *target, struct call *call, GError **error)
{
	const struct object *libc = target_object(target, LIBC_SONAME);
	struct errand errand = {
		.order = { .ticket = g_get_monotonic_time(),
			   .bytes = sizeof(struct order),
			   .function = call->function,
			   .on_null = call->on_null,
			   .errno_location = target_symbol(target, libc, "__errno_location"),
			   .xsave_mask = has_xsave() ? XSAVE_COMPONENTS : 0 },
	};
	struct order *order = &errand.order;
	bool made;

	if (!order->errno_location)
		return fail(error, "process %d does not use glibc; --mode sample works",
			    target->pid);
	if (proc_has_shadow_stack(target->pid))
		return fail(error,
			    "process %d runs with a shadow stack, so percall cannot borrow a "
			    "thread; 'percall run' and --mode sample work",
			    target->pid);
	if (call->text) {
		g_strlcpy(errand.text, call->text, sizeof(errand.text));
		order->bytes += (strlen(errand.text) + 8) & -8;
	}
	errand.start = find_room(target, true, order->bytes + STUB_BYTES);
	errand.stub = errand.start + order->bytes;
	order->mailbox = find_room(target, false, sizeof(struct mailbox));
	if (!errand.start || !order->mailbox)
		return fail(error,
			    "process %d has no spare bytes for percall to start from; "
			    "'percall run' and --mode sample work",
			    target->pid);
	memcpy(order->args, call->args, sizeof(order->args));

	/* Every percall uses the same mailbox. */
	flock(target->memory, LOCK_EX);
	made = borrow(target, &errand, call, error);
	flock(target->memory, LOCK_UN);
	return made;
}
