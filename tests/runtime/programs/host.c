// SPDX-License-Identifier: MIT
/*
 * host LIBJVM CLASSPATH_OPTION: makes a JVM of its own, outside the global scope, and runs Mixed.
 */
#include <dlfcn.h>
#include <jni.h>

static void call(JNIEnv *env, jclass class, const char *name)
{
	(*env)->CallStaticVoidMethod(env, class,
				     (*env)->GetStaticMethodID(env, class, name, "()V"));
}

static void JNICALL down(JNIEnv *env, jclass class)
{
	call(env, class, "up");
}

int main(int argc, char **argv)
{
	JavaVMInitArgs arguments = { JNI_VERSION_1_8, 1, &(JavaVMOption){ argv[argc - 1], 0 }, 0 };
	void *library = dlopen(argv[1], RTLD_NOW);
	typeof(JNI_CreateJavaVM) *create = library ? dlsym(library, "JNI_CreateJavaVM") : NULL;
	jclass class;
	JNIEnv *env;
	JavaVM *vm;

	if (!create || create(&vm, (void **)&env, &arguments))
		return 1;
	class = (*env)->FindClass(env, "Mixed");
	(*env)->RegisterNatives(env, class, &(JNINativeMethod){ "down", "()V", down }, 1);
	call(env, class, "run");
	return 0;
}
