/* SPDX-License-Identifier: MIT */
/*
 * The recorder, as a way in sees it. A probe is:
 *
 *	if (!record_try_enter(key, sp))
 *		percall_record_enter(&way, key, sp, 0, 0);
 *
 * and the same for the exit. The inline halves handle a known call that is not to be timed, and
 * call nothing. The others handle everything; they keep errno and every vector and x87 register,
 * take under 2 KiB of stack, and are safe in signal handlers and in the program's malloc. They do
 * nothing while no tool is recording.
 *
 * A key names a function: the address of its code, or record_site_key() of a site that lives as
 * long as its code does. @sp places the call on its stack: it is lower in a callee than in its
 * caller, and the same at exit as at entry. Calls that were left without an exit are closed when a
 * later @sp shows it.
 */
#ifndef LIB_RECORD_RECORD_H
#define LIB_RECORD_RECORD_H

#include "lib/record/segment.h"

#include <percall/arch.h>
#include <percall/scope.h>
#include <stddef.h>

#define RECORD_MAX_DEPTH (1U << 23)
#define RECORD_SITE (1ULL << 62)

/* The kernel puts at least this much between a handler's stack and the one it interrupts. */
#define RECORD_SIGNAL_FRAME_BYTES 768

/* Marks in a frame's sp. Each makes its exit miss the inline test. */
#define RECORD_TAIL 1ULL
#define RECORD_TIMED (1ULL << 63)

/* In the frame of a call that has ended, at a jump in a loop. */
#define RECORD_LOOPED 2ULL

/* A subset of calls is timed. The lower half is the alarm's value while all is calm. */
#define SEEN_CALM (1LL << 32)

/* Every call is timed, and so goes the long way. */
#define SEEN_TIME_ALL (1LL << 40)

/* The same, in a plain recorder: one in exact mode, with ticks alone, and no timeline. */
#define SEEN_PLAIN (1LL << 41)

struct link_map;

enum record_match {
	/* @sp is exact, such as the address of the return address. An exit's key is ignored. */
	RECORD_MATCH_SP,
	/* @sp is the stack pointer inside the function, which inlined calls share. */
	RECORD_MATCH_KEY,
};

/**
 * struct record_way - one kind of probe; static, with the rest zeroed
 * @rehearse:	makes one call, through real probes, of a function whose body is
 *record_burn(@steps). It runs inside the first real probe, with signals blocked and every register
 *saved. If NULL, plain calls of the functions below stand in for the probes.
 * @meet:	NULL, or called in the same way when a probe is the first to run in @module
 */
struct record_way {
	enum record_match match;
	void (*rehearse)(unsigned long steps);
	void (*meet)(const struct link_map *module);

	/* private: */
	uint32_t index;
	uint32_t calibrated_in;
};

/* A call that is open. All but the first two fields are for timed calls. */
struct record_frame {
	uintptr_t sp;
	struct segment_node *context;
	struct segment_node *node;
	struct segment_node *outer_anchor;
	int64_t start;
	int64_t local;
	uint64_t calls;
	uint64_t off_cpu;
	uint64_t timer;
	uint32_t causes[SEGMENT_CAUSES];
	uint32_t timed_calls;
	uint16_t turn;
	uint16_t samples;
	uint8_t kind;
	uint8_t stride_bits;
	bool all_timed; /* so is every frame below it */
};

/**
 * struct record_hot - the part of a thread's state that the inline probes use
 * @alarm:	a word that changes when the thread has been sampled or switched, or recording has
 *		stopped
 * @seen:	one of SEEN_*, or 0 when not recording, as in a forked child. A probe at work leaves
 *		~sp here, which sends the probes of a signal handler the long way.
 * @calls:	untimed calls since the counters were last read
 * @many:	there are events besides ticks; then all of a probe's work is done with the clocks
 *		paused
 */
struct record_hot {
	const volatile uint32_t *alarm;
	uint64_t seen;
	struct record_frame *top;
	struct record_frame *last;
	struct segment_node **table;
	uintptr_t table_mask;
	uint64_t calls;
	bool many;
};

/* NULL until the first probe: dlopen() can fail to give a new thread any other initial value. */
extern __thread struct record_hot *percall_record_hot __attribute__((tls_model("initial-exec")));

PERCALL_INLINE uintptr_t record_site_key(const struct percall_site *site)
{
	return (uintptr_t)site | RECORD_SITE;
}

/* Whether the inline probes may go ahead. */
PERCALL_INLINE bool record_calm(const struct record_hot *hot)
{
	return __builtin_expect(!!hot, 1) &&
	       __builtin_expect(hot->seen >> 32 == SEEN_CALM >> 32, 1) &&
	       __builtin_expect(*hot->alarm == (uint32_t)hot->seen, 1);
}

PERCALL_INLINE struct segment_node **record_bucket(const struct record_hot *hot,
						   const struct segment_node *parent, uintptr_t key)
{
	return (void *)((char *)hot->table +
			(((key + (uintptr_t)parent / 4) / 2) & hot->table_mask));
}

PERCALL_INLINE struct segment_node *record_find(const struct record_hot *hot,
						const struct segment_node *parent, uintptr_t key)
{
	struct segment_node *node = *record_bucket(hot, parent, key);

	if (__builtin_expect(!node, 0))
		return node;
	if (__builtin_expect(node->key == key, 1) && __builtin_expect(node->parent == parent, 1))
		return node;
	do
		node = node->chain;
	while (node && (node->key != key || node->parent != parent));
	return node;
}

PERCALL_INLINE bool record_gap_known(const struct segment_node *node,
				     const struct record_frame *caller, uintptr_t sp)
{
	return (uint32_t)(caller->sp - sp) - node->gap <= node->gap_range;
}

PERCALL_INLINE bool record_try_enter(uintptr_t key, uintptr_t sp)
{
	struct record_hot *hot = percall_record_hot;
	struct record_frame *top;
	struct segment_node *node;
	uint64_t seen;
	bool done;

	if (!record_calm(hot))
		return false;
	seen = hot->seen;
	hot->seen = ~sp;
	percall_barrier();
	top = hot->top;
	node = record_find(hot, top->context, key);
	done = node && record_gap_known(node, top, sp) && top != hot->last &&
	       node->calls + 1 < node->due;
	if (__builtin_expect(done, 1)) {
		node->calls++;
		hot->calls++;
		top[1].sp = sp;
		top[1].context = node->context;
		hot->top = top + 1;
	}
	percall_barrier();
	hot->seen = seen;
	return done;
}

/* One instruction on x86-64, so that a signal handler may move the frames in the meantime. */
PERCALL_INLINE void record_pop(struct record_hot *hot)
{
#ifdef __x86_64__
	__asm__ __volatile__("subq %1, %0" : "+m"(hot->top) : "i"(sizeof(*hot->top)) : "cc");
#else
	__atomic_fetch_sub(&hot->top, sizeof(*hot->top), __ATOMIC_RELAXED);
#endif
}

/* For RECORD_MATCH_SP. Also closes the calls that ended in a tail jump to this one. */
PERCALL_INLINE bool record_try_exit(uintptr_t sp)
{
	struct record_hot *hot = percall_record_hot;

	if (__builtin_expect(!record_calm(hot) || hot->top->sp != sp, 0))
		return false;
	do
		record_pop(hot);
	while (__builtin_expect(hot->top->sp == sp + RECORD_TAIL, 0));
	return __builtin_expect(hot->top->sp != sp + RECORD_TAIL + RECORD_TIMED, 1);
}

/* For RECORD_MATCH_KEY. A hook that is reached by a tail jump sees a somewhat higher @sp;
 * but not so much higher that a signal handler could take the call for one that has been left. */
PERCALL_INLINE bool record_try_exit_key(uintptr_t key, uintptr_t sp)
{
	struct record_hot *hot = percall_record_hot;

	if (__builtin_expect(!record_calm(hot) || sp - hot->top->sp >= RECORD_SIGNAL_FRAME_BYTES ||
				     hot->top->context->key != key,
			     0))
		return false;
	record_pop(hot);
	return true;
}

/* For the long way of an exit, before anything else: the timer if it is needed, else 0. */
PERCALL_INLINE uint64_t record_exit_timer(void)
{
	const struct record_hot *hot = percall_record_hot;

	if (hot && (hot->seen == SEEN_PLAIN ||
		    ((int64_t)hot->seen > 0 && !hot->many && hot->top->sp & RECORD_TIMED)))
		return percall_timer_exit();
	return 0;
}

/*
 * The call at @sp is about to jump to another function. It stays open: the next entry at @sp is its
 * callee, and one exit at @sp closes both. So an exit must come, or percall_record_unwind().
 * Only in a loop of such jumps does the call end here.
 */
PERCALL_INLINE bool record_try_tail(uintptr_t sp)
{
	struct record_hot *hot = percall_record_hot;

	if (__builtin_expect(!record_calm(hot) || (hot->top->sp ^ sp) << 1, 0))
		return false;
	if (__builtin_expect(!(hot->top->context->flags & NODE_LOOPS), 1)) {
		hot->top->sp |= RECORD_TAIL;
		return true;
	}
	if (hot->top->sp & RECORD_TIMED)
		return false;
	record_pop(hot);
	hot->top[1].sp = sp | RECORD_LOOPED;
	return true;
}

PERCALL_INLINE const struct record_frame *record_top(void)
{
	return percall_record_hot ? percall_record_hot->top : NULL;
}

/*
 * The innermost open call's @sp, or 0. Code without stack addresses can make them up: enter at
 * this less 16, or at any fixed address if it is 0.
 */
PERCALL_INLINE uintptr_t record_top_sp(void)
{
	const struct record_frame *top = record_top();

	return top ? top->sp & ~(RECORD_TAIL | RECORD_TIMED) : 0;
}

/* The innermost open call's key, or 0. */
PERCALL_INLINE uintptr_t record_top_key(void)
{
	const struct record_frame *top = record_top();

	return top ? top->context->key : 0;
}

/* Work of a known shape for @rehearse: a chain of dependent multiplications. */
PERCALL_INLINE void record_burn(unsigned long steps)
{
	unsigned long value = steps;

	for (; steps; steps--) {
		value *= value;
		__asm__ __volatile__("" : "+r"(value));
		value *= value;
		__asm__ __volatile__("" : "+r"(value));
	}
}

/* Put the code of probes here: a sample that hits it counts as overhead. */
#define RECORD_PROBE __attribute__((section("percall_probes")))

/* The same for probes elsewhere, such as trampolines. One at a time, and for good. */
void percall_record_probe_range(uintptr_t start, uintptr_t end);

/*
 * Such a range may hold instructions that were moved there from the program. @origin gives the
 * address that the one at @address came from, or else 0. It is called from within probes.
 */
void percall_record_probe_origin(uintptr_t (*origin)(uintptr_t address));

/*
 * With RECORD_MATCH_KEY, @probe is where the probe returns to, and @caller where the function does;
 * they tell an inlined call from one whose predecessor was left by longjmp. @caller may be 0.
 */
void percall_record_enter(struct record_way *way, uintptr_t key, uintptr_t sp, uintptr_t probe,
			  uintptr_t caller);
/* @timer is from record_exit_timer(). */
void percall_record_exit(struct record_way *way, uintptr_t key, uintptr_t sp, uint64_t timer);
void percall_record_tail(uintptr_t sp);

/* PERCALL_END at @site: the exit of the innermost PERCALL_BEGIN. */
void percall_record_end(struct record_way *way, const struct percall_site *site, uintptr_t sp);

/* Control is back in the code whose stack pointer is @sp: closes every call below it. */
void percall_record_unwind(uintptr_t sp);

/*
 * For a switch of stacks that is known in advance; others are found out from @sp. park() sets the
 * open calls aside, clocks stopped, and returns a ticket, or 0 if there were none. resume() takes
 * them up again on any thread, and closes whatever was open there.
 */
uint64_t percall_record_park(void);
void percall_record_resume(uint64_t ticket);

/* The process is about to forbid system calls. Ends its recording, for good. */
void percall_record_confined(void);

/*
 * A tool has a borrowed thread call these. prepare() gives a process an idle segment of its own, if
 * it has none that a viewer can find. release() is for when recording has been switched off: it
 * returns how many threads were too busy to be stopped, and after 0 no system call is made.
 */
void percall_record_prepare(void);
unsigned int percall_record_release(void);

/* Around a fork that may be in a signal handler: before, then in the parent or in the child. */
void percall_record_before_fork(void);
void percall_record_after_fork(void);
void percall_record_in_child(void);

/* Whether @address is in memory that the recorder or the sampler has mapped for itself. */
bool percall_record_holds(uintptr_t address);

/* mlockall() for all but percall's memory. Returns 0 or -errno. It uses libc. */
int percall_record_mlockall(int flags);

/* Code may have been unloaded. Not safe in a signal handler. */
void percall_record_unloaded(void);

#endif
