// SPDX-License-Identifier: MIT
/*
 * A JVMTI agent that hears of every call from the VM itself: the truth for counts, and the peer for
 * cost. With "=PREFIX" it prints a line to stderr for each call of a method in those classes;
 * without, it only reads the clock.
 */
#include <jvmti.h>
#include <percall/arch.h>
#include <stdio.h>
#include <string.h>

#define UNUSED __attribute__((unused))

static char prefix[256];
static volatile uint64_t clock_sum;

static void JNICALL on_entry(jvmtiEnv *jvmti, JNIEnv *env UNUSED, jthread thread UNUSED,
			     jmethodID method)
{
	const jint native_or_bridge = 0x100 | 0x40;
	char *owner, *name;
	jclass class;
	jint modifiers;

	clock_sum -= percall_timer();
	if (!*prefix || (*jvmti)->GetMethodDeclaringClass(jvmti, method, &class) ||
	    (*jvmti)->GetClassSignature(jvmti, class, &owner, NULL))
		return;
	if (!strncmp(owner + 1, prefix, strlen(prefix)) && !strstr(owner, "$$Lambda") &&
	    !(*jvmti)->GetMethodModifiers(jvmti, method, &modifiers) &&
	    !(modifiers & native_or_bridge) &&
	    !(*jvmti)->GetMethodName(jvmti, method, &name, NULL, NULL)) {
		fprintf(stderr, "call %.*s.%s\n", (int)strlen(owner) - 2, owner + 1, name);
		(*jvmti)->Deallocate(jvmti, (unsigned char *)name);
	}
	(*jvmti)->Deallocate(jvmti, (unsigned char *)owner);
}

static void JNICALL on_return(jvmtiEnv *jvmti UNUSED, JNIEnv *env UNUSED, jthread thread UNUSED,
			      jmethodID method UNUSED, jboolean thrown UNUSED, jvalue result UNUSED)
{
	clock_sum += percall_timer();
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved UNUSED)
{
	const jvmtiCapabilities capabilities = { .can_generate_method_entry_events = 1,
						 .can_generate_method_exit_events = 1 };
	const jvmtiEventCallbacks callbacks = { .MethodEntry = on_entry, .MethodExit = on_return };
	jvmtiEnv *jvmti;

	snprintf(prefix, sizeof(prefix), "%s", options ?: "");
	return (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) ||
	       (*jvmti)->AddCapabilities(jvmti, &capabilities) ||
	       (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks)) ||
	       (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_METHOD_ENTRY,
						  NULL) ||
	       (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_METHOD_EXIT,
						  NULL);
}
