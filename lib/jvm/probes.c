// SPDX-License-Identifier: MIT
/* The natives of java.lang.PercallProbe. */
#include "lib/agent/frames.h"
#include "lib/jvm/agent.h"

#include <string.h>

/* HotSpot compiles a native method after a few hundred calls. */
#define CALLS_BETWEEN_TRIES 256
#define WARM_UP_CALLS 1024

/*
 * What Java holds as a place is 0 for a call that was not recorded. Its top bits count the
 * constructors below that are waiting for super() or this(), and that an exception will end too.
 */
#define WAITING_SHIFT 57
#define PLACE_MASK ((1ULL << WAITING_SHIFT) - 1)

/* Virtual threads have no stack of their own, so their calls go above every real one. */
#define VIRTUAL_BASE (1ULL << 48)

enum {
	ENTER,
	EXIT,
	CONSTRUCT,
	DELEGATE,
	THROWN,
	CAUGHT,
	NATIVES
};

__thread bool probes_muted;

/* The constructor call that this thread has announced, until it starts. */
static __thread struct {
	uint64_t place;
	jint constructor;
} announced __attribute__((tls_model("initial-exec")));

static __thread bool is_virtual __attribute__((tls_model("initial-exec")));

static jmethodID methods[NATIVES];

static void rehearse(unsigned long steps);
static struct record_way way = { .match = RECORD_MATCH_SP, .rehearse = rehearse };

/* These have the form that shortcut_make() asks for. */
#define DIRECT RECORD_PROBE __attribute__((noipa)) static

DIRECT jlong direct_enter(void *unused UNUSED, jlong key)
{
	if (__builtin_expect(probes_muted, 0))
		return 0;
	return (jlong)managed_enter(&way, key, is_virtual ? VIRTUAL_BASE : managed_base());
}

DIRECT void direct_exit(void *unused UNUSED, jlong place)
{
	if (__builtin_expect(place != 0, 1))
		managed_exit(&way, place & PLACE_MASK);
}

DIRECT jlong direct_construct(void *unused UNUSED, jlong key, jint constructor)
{
	uint64_t place = direct_enter(NULL, key), caller = announced.place;

	announced.place = 0;
	if (announced.constructor == constructor && (caller & PLACE_MASK) == place + MANAGED_GAP)
		place |= (caller & ~PLACE_MASK) + (1ULL << WAITING_SHIFT);
	return (jlong)place;
}

DIRECT void direct_delegate(void *unused UNUSED, jlong place, jint constructor)
{
	announced.place = place;
	announced.constructor = constructor;
}

/* This goes on for good, since the VM may throw its compiled wrapper away and make another. */
static void try_shortcut(int native, const void *return_address, const void *function)
{
	static unsigned int calls[NATIVES]; /* threads may lose each other's counts */

	if (++calls[native] % CALLS_BETWEEN_TRIES == 0)
		shortcut_make(methods[native], return_address, function);
}

RECORD_PROBE static jlong JNICALL jni_enter(JNIEnv *env, jclass class UNUSED, jlong key)
{
	try_shortcut(ENTER, __builtin_return_address(0), direct_enter);
	return direct_enter(env, key);
}

RECORD_PROBE static void JNICALL jni_exit(JNIEnv *env, jclass class UNUSED, jlong place)
{
	try_shortcut(EXIT, __builtin_return_address(0), direct_exit);
	direct_exit(env, place);
}

RECORD_PROBE static jlong JNICALL jni_construct(JNIEnv *env, jclass class UNUSED, jlong key,
						jint constructor)
{
	try_shortcut(CONSTRUCT, __builtin_return_address(0), direct_construct);
	return direct_construct(env, key, constructor);
}

RECORD_PROBE static void JNICALL jni_delegate(JNIEnv *env, jclass class UNUSED, jlong place,
					      jint constructor)
{
	try_shortcut(DELEGATE, __builtin_return_address(0), direct_delegate);
	direct_delegate(env, place, constructor);
}

static void JNICALL jni_thrown(JNIEnv *env, jclass class UNUSED, jlong place)
{
	for (uint64_t i = 0; i <= (uint64_t)place >> WAITING_SHIFT; i++)
		direct_exit(env, (jlong)(place + i * MANAGED_GAP));
}

static void JNICALL jni_caught(JNIEnv *env UNUSED, jclass class UNUSED, jlong place)
{
	if (place && record_top_sp() != (place & PLACE_MASK))
		percall_record_unwind(place & PLACE_MASK);
}

static void rehearse(unsigned long steps)
{
	static const struct percall_site site = { .name = "rehearsal" };
	jlong place = direct_enter(NULL, (jlong)record_site_key(&site));

	record_burn(steps);
	direct_exit(NULL, place);
}

/* The thread is muted. Every call that is recorded should cost what the rehearsal does. */
static void warm_up(JNIEnv *env, jclass probe, jmethodID method, bool has_result)
{
	const jvalue zeros[3] = { { .j = 0 }, { .j = 0 }, { .j = 0 } };

	for (int i = 0; !(*env)->ExceptionCheck(env) && i < WARM_UP_CALLS; i++) {
		if (has_result)
			(*env)->CallStaticLongMethodA(env, probe, method, zeros);
		else
			(*env)->CallStaticVoidMethodA(env, probe, method, zeros);
	}
}

void JNICALL probes_bind(JNIEnv *env, jclass loader UNUSED, jclass probe)
{
	static const JNINativeMethod natives[NATIVES] = {
		[ENTER] = { "enter", "(JLjava/lang/Object;)J", jni_enter },
		[EXIT] = { "exit", "(JLjava/lang/Object;)V", jni_exit },
		[CONSTRUCT] = { "construct", "(JILjava/lang/Object;)J", jni_construct },
		[DELEGATE] = { "delegate", "(JILjava/lang/Object;)V", jni_delegate },
		[THROWN] = { "thrown", "(JLjava/lang/Object;)V", jni_thrown },
		[CAUGHT] = { "caught", "(JLjava/lang/Object;)V", jni_caught },
	};

	if ((*env)->RegisterNatives(env, probe, natives, NATIVES))
		return;
	managed_declare_probes();
	for (int i = 0; !(*env)->ExceptionCheck(env) && i < THROWN; i++) {
		methods[i] = (*env)->GetStaticMethodID(env, probe, natives[i].name,
						       natives[i].signature);
		warm_up(env, probe, methods[i], i == ENTER || i == CONSTRUCT);
	}
}

/* A virtual thread takes its open calls along from one carrier to the next. */
static void JNICALL on_unmount(jvmtiEnv *self, ...)
{
	uint64_t ticket = percall_record_park();

	is_virtual = false;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the storage holds a pointer */
	(*self)->SetThreadLocalStorage(self, NULL, (void *)ticket);
}

static void JNICALL on_mount(jvmtiEnv *self, ...)
{
	void *ticket = NULL;

	is_virtual = true;
	if (!(*self)->GetThreadLocalStorage(self, NULL, &ticket) && ticket) {
		(*self)->SetThreadLocalStorage(self, NULL, NULL);
		percall_record_resume((uintptr_t)ticket);
	}
}

void probes_follow_virtual_threads(void)
{
	/* can_support_virtual_threads, which headers before JDK 21 lack. */
	const uint64_t bit = 1ULL << 44;
	jvmtiExtensionEventInfo *events;
	jvmtiCapabilities capabilities = { 0 };
	jint count;

	memcpy(&capabilities, &bit, sizeof(bit));
	if ((*jvmti)->AddCapabilities(jvmti, &capabilities) ||
	    (*jvmti)->GetExtensionEvents(jvmti, &count, &events))
		return;
	for (jint i = 0; i < count; i++) {
		jint index = events[i].extension_event_index;
		bool mount = !strcmp(events[i].id, "com.sun.hotspot.events.VirtualThreadMount");

		if (!mount &&
		    strcmp(events[i].id, "com.sun.hotspot.events.VirtualThreadUnmount") != 0)
			continue;
		(*jvmti)->SetExtensionEventCallback(jvmti, index, mount ? on_mount : on_unmount);
		(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, index, NULL);
	}
}
