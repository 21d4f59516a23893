/* SPDX-License-Identifier: MIT */
/* The parts of the agent that counts and times Java methods. */
#ifndef LIB_JVM_AGENT_H
#define LIB_JVM_AGENT_H

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

#define UNUSED __attribute__((unused))
#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

extern jvmtiEnv *jvmti;

/* The address of one of libjvm's symbols, or NULL. */
void *jvm_symbol(const char *name);

/* tables.c: what HotSpot says about itself for debuggers. */

/* A member of one of the VM's types. A static one has an @address, any other an @offset. */
struct vm_field {
	const char *type, *name, *field_type;
	int32_t is_static;
	uint64_t offset;
	void *address;
};

/* NULL if this VM does not describe it. */
const struct vm_field *vm_field(const char *type, const char *name);

/* Where the value of the option -XX:@name is kept, or NULL if this VM has no such option. */
const void *vm_flag(const char *name);

/* probes.c: the natives of java.lang.PercallProbe. */

/* Set while this thread does the agent's own work, whose calls are not the program's. */
extern __thread bool probes_muted __attribute__((tls_model("initial-exec")));

void JNICALL probes_bind(JNIEnv *env, jclass loader, jclass probe);
void probes_follow_virtual_threads(void);

/* shortcut.c */

/*
 * Call from inside the JNI function of the static @method, with the address that it returns to.
 * Later calls from Java go to @function instead, if the method is compiled and the VM is known.
 * @function gets the arguments from its second parameter on, and must neither use JNI nor wait for
 * Java.
 */
bool shortcut_make(jmethodID method, const void *return_address, const void *function);

/* rewrite.c */

/* Loads the agent's classes, once. On failure the board says why. */
bool rewrite_prepare(JNIEnv *env);

/* Gives probes to the classes that there are and those to come, or takes them all out. */
void rewrite_switch(JNIEnv *env, bool on);

/* Rewrites the classes of the methods that rules from @position on name. Returns their end. */
uint32_t rewrite_named(JNIEnv *env, uint32_t position);

#endif
