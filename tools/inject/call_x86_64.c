// SPDX-License-Identifier: MIT
/*
 * Borrows a thread for one call. The tool only points the thread at the stub, in a single ptrace
 * request, and lets go at once. The stub and its mailbox lie in the unused ends of pages that the
 * process already has, so nothing needs to be allocated first or cleaned up after.
 */
#include "tools/inject/moment.h"
#include "tools/inject/refusal.h"
#include "tools/inject/stub.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

#include <cpuid.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/syscall.h>

#define PAGE_BYTES 4096
#define OWN_STACK_BYTES (1 << 20)
#define SYSCALL_BYTES 2
#define CALL_TIMEOUT_US (20 * G_USEC_PER_SEC)

/* x87, SSE, AVX, AVX-512 and APX */
#define XSAVE_COMPONENTS (0xe7 | 1 << 19)

#define SIGNAL_BIT(number) (1ULL << ((number) - 1))

/* Blocking one of these would turn a fault that the program handles into its death. */
#define FAULT_SIGNALS                                                                         \
	(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | \
	 SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))

/* The last @bytes of the page in which a segment ends at @end, if they are unused. */
static uint64_t spare_bytes(uint64_t end, size_t bytes)
{
	uint64_t start = (((end + PAGE_BYTES - 1) & -PAGE_BYTES) - bytes) & -16;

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

static bool send_off(const struct target *target, struct moment *moment, uint64_t stub,
		     struct order *order, bool with_text)
{
	struct user_regs_struct *registers = &moment->registers;
	uint64_t address = registers->rsp - RED_ZONE_BYTES - sizeof(*order);

	prepare_restart(registers);
	order->back = (struct way_back){
		.sp = registers->rsp, .pc = registers->rip, .flags = USER_FLAGS, .cs = USER_CS
	};
	order->stack_bytes = moment->roomy_stack ? 0 : OWN_STACK_BYTES;
	if (with_text)
		order->args[0] = address + offsetof(struct order, text);
	registers->rip = stub;
	registers->rsp = address;

	/*
	 * The memory of before an exec can live on in another process, so a write proves nothing.
	 */
	return proc_image(target->pid) == target->image &&
	       memory_write(target->memory, stub, inject_stub, inject_stub_end - inject_stub) &&
	       memory_write(target->memory, address, order, sizeof(*order)) &&
	       thread_set_registers(moment->thread.tid, registers);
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

static bool borrow(const struct target *target, uint64_t stub, struct order *order,
		   struct call *call, GError **error)
{
	struct moment moment;
	bool sent;

	if (!moment_find(target, &moment, error))
		return false;
	sent = send_off(target, &moment, stub, order, call->text);
	thread_resume(&moment.thread);
	if (!sent)
		return fail(error,
			    "cannot write to process %d: it has exec'd, or the kernel has "
			    "proc_mem.force_override=never; --mode sample works",
			    target->pid);
	return wait_for_mail(target, order, call, error);
}

bool call_make(const struct target *target, struct call *call, GError **error)
{
	const struct object *libc = target_object(target, LIBC_SONAME);
	struct order order = {
		.function = call->function,
		.on_null = call->on_null,
		.errno_location = target_symbol(target, libc, "__errno_location"),
		.ticket = g_get_monotonic_time(),
		.xsave_mask = has_xsave() ? XSAVE_COMPONENTS : 0,
		.signals = ~FAULT_SIGNALS,
	};
	uint64_t stub;
	bool made;

	if (!order.errno_location)
		return fail(error, "process %d does not use glibc; --mode sample works",
			    target->pid);
	if (proc_has_shadow_stack(target->pid))
		return fail(error,
			    "process %d runs with a shadow stack, so percall cannot borrow a "
			    "thread; 'percall run' and --mode sample work",
			    target->pid);
	stub = find_room(target, true, inject_stub_end - inject_stub);
	order.mailbox = find_room(target, false, sizeof(struct mailbox));
	if (!stub || !order.mailbox)
		return fail(error,
			    "process %d has no spare bytes for percall to start from; "
			    "'percall run' and --mode sample work",
			    target->pid);
	memcpy(order.args, call->args, sizeof(order.args));
	g_strlcpy(order.text, call->text ?: "", sizeof(order.text));

	/* Every percall uses the same mailbox. */
	flock(target->memory, LOCK_EX);
	made = borrow(target, stub, &order, call, error);
	flock(target->memory, LOCK_UN);
	return made;
}
