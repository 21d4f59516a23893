// SPDX-License-Identifier: MIT
/* Hands classes to the rewriter in java/, as they are loaded or on demand. */
#include "lib/agent/board.h"
#include "lib/jvm/agent.h"
#include "lib/jvm/versions.h"
#include "lib/record/record.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A class with a longer name is told apart from others by this much of it. */
#define PREFIX_BYTES 1024

extern const jbyte probe_class[], probe_class_end[], loader_class[], loader_class_end[];
extern const jbyte rewriter_jar[], rewriter_jar_end[];

static jclass rewriter;
static jmethodID rewrite_method;
static jobject rewriter_loader, platform_loader;

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* A site whose strings are borrowed from Java's. */
struct java_site {
	struct percall_site site;
	jstring name, signature;
};

static const char *borrow(JNIEnv *env, jstring text)
{
	return text && !(*env)->ExceptionCheck(env) ? (*env)->GetStringUTFChars(env, text, NULL)
						    : NULL;
}

static void give_back(JNIEnv *env, jstring text, const char *bytes)
{
	if (bytes)
		(*env)->ReleaseStringUTFChars(env, text, bytes);
}

static bool borrow_site(JNIEnv *env, jstring name, jstring signature, struct java_site *java)
{
	*java = (struct java_site){ .site.module = JVM_MODULE,
				    .name = name,
				    .signature = signature };
	java->site.name = borrow(env, name);
	java->site.signature = borrow(env, signature);
	return java->site.name && java->site.signature;
}

static void give_back_site(JNIEnv *env, const struct java_site *java)
{
	give_back(env, java->name, java->site.name);
	give_back(env, java->signature, java->site.signature);
}

static jboolean JNICALL native_wants(JNIEnv *env, jclass class UNUSED, jstring name,
				     jstring signature, jboolean is_system)
{
	struct java_site java;
	bool wanted =
		borrow_site(env, name, signature, &java) && board_wants(&java.site, is_system);

	give_back_site(env, &java);
	return wanted;
}

static jlong JNICALL native_site(JNIEnv *env, jclass class UNUSED, jstring name, jstring signature,
				 jstring file, jint line)
{
	const struct percall_site *site = NULL;
	struct java_site java;

	if (borrow_site(env, name, signature, &java)) {
		java.site.file = borrow(env, file);
		java.site.line = line;
		site = site_intern(&java.site);
		give_back(env, file, java.site.file);
	}
	give_back_site(env, &java);
	return site ? (jlong)record_site_key(site) : 0;
}

static void JNICALL native_skip(JNIEnv *env, jclass class UNUSED, jstring name, jstring signature,
				jstring reason)
{
	struct java_site java;
	const char *why = borrow_site(env, name, signature, &java) ? borrow(env, reason) : NULL;

	if (why)
		board_skip(&java.site, why);
	give_back(env, reason, why);
	give_back_site(env, &java);
}

/* From "a/b/C" or "a/b/C;" to "a.b.C.", which the names of its methods start with. */
static void method_prefix(const char *class_name, char prefix[PREFIX_BYTES])
{
	snprintf(prefix, PREFIX_BYTES, "%.*s.", (int)strcspn(class_name, ";"), class_name);
	for (char *slash = prefix; (slash = strchr(slash, '/'));)
		*slash = '.';
}

static void skip_class(const char *prefix, const char *reason)
{
	char name[PREFIX_BYTES + 1];

	snprintf(name, sizeof(name), "%s*", prefix);
	board_skip(&(struct percall_site){ .name = name, .signature = "", .module = JVM_MODULE },
		   reason);
}

/* The JDK also generates proxies and reflection's accessors in other loaders. */
static bool is_system(JNIEnv *env, jobject loader, const char *prefix)
{
	return !loader || (platform_loader && (*env)->IsSameObject(env, loader, platform_loader)) ||
	       starts_with(prefix, "jdk.") || starts_with(prefix, "sun.") ||
	       starts_with(prefix, "com.sun.proxy.");
}

static bool is_candidate(JNIEnv *env, jobject loader, const char *prefix)
{
	/* These switch stacks in mid-call. */
	if (starts_with(prefix, "jdk.internal.vm.Continuation") ||
	    starts_with(prefix, "java.lang.VirtualThread"))
		return false;
	return !(*env)->IsSameObject(env, loader, rewriter_loader) &&
	       (loader || !starts_with(prefix, "percall.")) &&
	       board_may_want(prefix, JVM_MODULE, is_system(env, loader, prefix));
}

static jbyteArray byte_array(JNIEnv *env, const jbyte *bytes, jsize size)
{
	jbyteArray array = (*env)->NewByteArray(env, size);

	if (array)
		(*env)->SetByteArrayRegion(env, array, 0, size, bytes);
	return array;
}

static void JNICALL on_class_file(jvmtiEnv *self, JNIEnv *env, jclass redefined UNUSED,
				  jobject loader, const char *name, jobject domain UNUSED,
				  jint size, const unsigned char *bytes, jint *new_size,
				  unsigned char **new_bytes)
{
	char prefix[PREFIX_BYTES] = "";
	jbyteArray before, after = NULL;
	uint64_t open_calls;

	if (name)
		method_prefix(name, prefix);
	if (probes_muted || !is_candidate(env, loader, prefix))
		return;

	/* The method that needs this class is not charged for rewriting it. */
	probes_muted = true;
	open_calls = percall_record_park();
	before = byte_array(env, (const jbyte *)bytes, size);
	if (before)
		after = (*env)->CallStaticObjectMethod(env, rewriter, rewrite_method, before,
						       is_system(env, loader, prefix));
	if ((*env)->ExceptionCheck(env)) {
		(*env)->ExceptionClear(env);
		skip_class(prefix, "its class could not be rewritten");
	} else if (after &&
		   !(*self)->Allocate(self, (*env)->GetArrayLength(env, after), new_bytes)) {
		*new_size = (*env)->GetArrayLength(env, after);
		(*env)->GetByteArrayRegion(env, after, 0, *new_size, (jbyte *)*new_bytes);
	}
	if (open_calls)
		percall_record_resume(open_calls);
	probes_muted = false;
}

static bool find_platform_loader(JNIEnv *env)
{
	jclass class = (*env)->FindClass(env, "java/lang/ClassLoader");
	jmethodID get = class ? (*env)->GetStaticMethodID(env, class, "getPlatformClassLoader",
							  "()Ljava/lang/ClassLoader;")
			      : NULL;
	jobject loader;

	(*env)->ExceptionClear(env); /* JDK 8 has none */
	loader = get ? (*env)->CallStaticObjectMethod(env, class, get) : NULL;
	if ((*env)->ExceptionCheck(env))
		return false;
	platform_loader = (*env)->NewGlobalRef(env, loader);
	return true;
}

static jclass load_rewriter(JNIEnv *env)
{
	static const JNINativeMethod bind = { "bind", "(Ljava/lang/Class;)V", probes_bind };
	jclass probe, loader, result;
	jmethodID start;
	jbyteArray jar;

	probe = (*env)->DefineClass(env, NULL, NULL, probe_class, probe_class_end - probe_class);
	if (!probe)
		return NULL;
	loader =
		(*env)->DefineClass(env, NULL, NULL, loader_class, loader_class_end - loader_class);
	if (!loader || (*env)->RegisterNatives(env, loader, &bind, 1))
		return NULL;
	start = (*env)->GetStaticMethodID(env, loader, "start",
					  "([BLjava/lang/Class;)Ljava/lang/Class;");
	jar = start ? byte_array(env, rewriter_jar, rewriter_jar_end - rewriter_jar) : NULL;
	if (!jar)
		return NULL;
	result = (*env)->CallStaticObjectMethod(env, loader, start, jar, probe);
	return (*env)->ExceptionCheck(env) ? NULL : result;
}

static bool prepare(JNIEnv *env)
{
#define STRING "Ljava/lang/String;"
	static const JNINativeMethod natives[] = {
		{ "wants", "(" STRING STRING "Z)Z", native_wants },
		{ "site", "(" STRING STRING STRING "I)J", native_site },
		{ "skip", "(" STRING STRING STRING ")V", native_skip },
	};
	const jvmtiEventCallbacks callbacks = { .ClassFileLoadHook = on_class_file };
	const jvmtiCapabilities capabilities = { .can_retransform_classes = 1 };
	jclass class = find_platform_loader(env) ? load_rewriter(env) : NULL;
	jobject loader;

	if (!class || (*env)->RegisterNatives(env, class, natives, COUNT_OF(natives)) ||
	    (*jvmti)->GetClassLoader(jvmti, class, &loader) ||
	    (*jvmti)->AddCapabilities(jvmti, &capabilities) ||
	    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks)))
		return false;
	rewriter = (*env)->NewGlobalRef(env, class);
	rewriter_loader = (*env)->NewGlobalRef(env, loader);
	rewrite_method = (*env)->GetStaticMethodID(env, class, "rewrite", "([BZ)[B");
	return rewrite_method;
}

bool rewrite_prepare(JNIEnv *env)
{
	if (rewrite_method)
		return true;
	probes_muted = true;
	if (prepare(env))
		probes_follow_virtual_threads();
	else
		board_trouble("the VM did not accept the bytecode rewriter");
	(*env)->ExceptionClear(env);
	probes_muted = false;
	return rewrite_method;
}

static bool class_prefix(jclass class, char prefix[PREFIX_BYTES])
{
	jboolean modifiable = false;
	char *signature;

	if ((*jvmti)->IsModifiableClass(jvmti, class, &modifiable) || !modifiable ||
	    (*jvmti)->GetClassSignature(jvmti, class, &signature, NULL))
		return false;
	method_prefix(signature + 1, prefix);
	(*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
	return true;
}

static bool is_named(const char *prefix, uint32_t position)
{
	size_t length = strlen(prefix);
	struct rule rule;

	while (board_next_rule(&position, &rule))
		if (!strncmp(rule.name, prefix, length) && !strchr(rule.name + length, '.'))
			return true;
	return false;
}

/* One class that the VM refuses fails its whole batch, so failed batches are halved. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the logarithm of @count */
static void retransform(jclass *classes, jint count)
{
	char prefix[PREFIX_BYTES];

	if (!count || !(*jvmti)->RetransformClasses(jvmti, count, classes))
		return;
	if (count > 1) {
		retransform(classes, count / 2);
		retransform(classes + count / 2, count - count / 2);
	} else if (class_prefix(*classes, prefix)) {
		skip_class(prefix, "the VM would not redefine its class");
	}
}

/* All the candidates, or with @position those that the rules from there on name. */
static void retransform_loaded(JNIEnv *env, const uint32_t *position)
{
	jint count, chosen = 0;
	jclass *classes;

	if ((*jvmti)->GetLoadedClasses(jvmti, &count, &classes))
		return;
	/* Only -Xcheck:jni cares, and only about being told. */
	if ((*env)->EnsureLocalCapacity(env, count))
		(*env)->ExceptionClear(env);
	for (jint i = 0; i < count; i++) {
		char prefix[PREFIX_BYTES];
		jobject loader = NULL;

		if (class_prefix(classes[i], prefix) &&
		    (!position || is_named(prefix, *position)) &&
		    !(*jvmti)->GetClassLoader(jvmti, classes[i], &loader) &&
		    is_candidate(env, loader, prefix))
			classes[chosen++] = classes[i];
		else
			(*env)->DeleteLocalRef(env, classes[i]);
		(*env)->DeleteLocalRef(env, loader);
	}
	retransform(classes, chosen);
	while (chosen--)
		(*env)->DeleteLocalRef(env, classes[chosen]);
	(*jvmti)->Deallocate(jvmti, (unsigned char *)classes);
}

void rewrite_switch(JNIEnv *env, bool on)
{
	(*jvmti)->SetEventNotificationMode(jvmti, on ? JVMTI_ENABLE : JVMTI_DISABLE,
					   JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
	retransform_loaded(env, NULL);
}

uint32_t rewrite_named(JNIEnv *env, uint32_t position)
{
	uint32_t end = __atomic_load_n(&board->rules.bytes, __ATOMIC_ACQUIRE);

	retransform_loaded(env, &position);
	return end;
}
