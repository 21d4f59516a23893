// SPDX-License-Identifier: MIT
/*
 * The ways in, and the thread that keeps the probes as the tool wants them. That thread joins the
 * VM only while it has work to do, so the program does not find it among its own.
 */
#include "lib/jvm/agent.h"

#include "lib/agent/board.h"
#include "lib/jvm/versions.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#define POLL_NS 200000000
#define PATIENCE 50 /* polls, until a tool first asks for something */
#define LOCAL_REFERENCES 64
#define CDS_IS_DUMPING_ARCHIVE 1 /* in cdsConfig.hpp */

enum state {
	IDLE,
	WORKING,
	LEAVING
};

jvmtiEnv *jvmti;

static JavaVM *vm;
static enum state state;
static int board_fd = -1; /* open while tools may attach */
static bool probes_on;
static uint32_t rules_seen;

void *jvm_symbol(const char *name)
{
	void *library = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);

	return library ? dlsym(library, name) : NULL;
}

/* There is a VM to find only once it is ready for use. */
static bool find_vm(void)
{
	typeof(JNI_GetCreatedJavaVMs) *list = vm ? NULL : jvm_symbol("JNI_GetCreatedJavaVMs");
	JavaVM *found;
	jsize count;

	if (list && list(&found, 1, &count) == JNI_OK && count)
		vm = found;
	return vm;
}

static bool check_version(void)
{
	jint version = 0, major;

	if (!jvmti && (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK) {
		board_trouble("this Java VM has no JVMTI");
		return false;
	}
	(*jvmti)->GetVersionNumber(jvmti, &version);
	major = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
	if (major > JVM_NEWEST_VERSION)
		board_trouble("Java %d is newer than the last known, %d", major,
			      JVM_NEWEST_VERSION);
	return major <= JVM_NEWEST_VERSION;
}

/*
 * Whether the VM writes its classes, or a list of them, to a file for later runs. Its own flags
 * tell, wherever the options came from. From JDK 23 on, some ways to ask for that show in no flag.
 */
static bool saves_classes(void)
{
	static const char *const paths[] = { "ArchiveClassesAtExit", "DumpLoadedClassList" };
	static const char *const switches[] = { "RecordDynamicDumpInfo", "DumpSharedSpaces" };
	jint (*status)(void) = jvm_symbol("JVM_GetCDSConfigStatus");
	bool saves = status && status() & CDS_IS_DUMPING_ARCHIVE;

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		const char *const *path = (const char *const *)vm_flag(paths[i]);

		saves |= path && *path;
	}
	for (size_t i = 0; i < COUNT_OF(switches); i++) {
		const bool *on = vm_flag(switches[i]);

		saves |= on && *on;
	}
	return saves;
}

/* A rewritten class calls the agent, which a later run does not have. */
static bool check_archives(void)
{
	if (!saves_classes())
		return true;
	board_trouble("the VM saves its classes for later runs, and would save the probes too");
	return false;
}

/* Brings the probes in line with the board. */
static void follow_board(JNIEnv *env)
{
	uint32_t asked = __atomic_load_n(&board->asked, __ATOMIC_ACQUIRE);

	if (probes_on) {
		rules_seen = rewrite_named(env, rules_seen);
	} else if (check_archives() && check_version() && rewrite_prepare(env)) {
		rules_seen = board->rules.bytes;
		rewrite_switch(env, true);
		probes_on = true;
	}
	__atomic_store_n(&board->done, asked, __ATOMIC_RELEASE);
}

static void take_probes_out(JNIEnv *env)
{
	rewrite_switch(env, false);
}

static void in_vm(void (*work)(JNIEnv *env))
{
	JavaVMAttachArgs arguments = { .version = JNI_VERSION_1_6, .name = "percall" };
	JNIEnv *env;

	if (!find_vm() || (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, &arguments))
		return;
	work(env);
	(*vm)->DetachCurrentThread(vm);
}

/*
 * Recording ends when the last tool has left, or was killed and has let its lease run out. Only
 * probes notice that, so a tool that dies before it asks for any is given up here.
 */
static void *watch(void *unused UNUSED)
{
	const struct timespec poll = { .tv_nsec = POLL_NS };

	pthread_setname_np(pthread_self(), "percall");
	for (uint64_t polls = 0; *percall_recording & 1; polls++) {
		uint32_t asked = __atomic_load_n(&board->asked, __ATOMIC_ACQUIRE);

		if (!asked && !probes_on && polls > PATIENCE)
			break;
		if (asked != board->done)
			in_vm(follow_board);
		syscall(SYS_futex, &board->asked, FUTEX_WAIT, asked, &poll);
	}
	__atomic_store_n(&state, LEAVING, __ATOMIC_SEQ_CST);
	__atomic_store_n(&board->left, true, __ATOMIC_RELEASE);
	if (probes_on)
		in_vm(take_probes_out);
	probes_on = false;
	if (board_fd >= 0)
		close(board_fd);
	board_fd = -1;
	__atomic_store_n(&state, IDLE, __ATOMIC_SEQ_CST);
	return NULL;
}

static int start_watching(void)
{
	sigset_t all, old;
	pthread_t thread;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(&thread, NULL, watch, NULL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (!err)
		pthread_detach(thread);
	return -err;
}

bool percall_agent_start(enum agent_job job UNUSED)
{
	JNIEnv *env;

	if (!find_vm() || (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_6) != JNI_OK)
		return false;
	if (!board_fetch() || (*env)->PushLocalFrame(env, LOCAL_REFERENCES))
		return true;
	follow_board(env);
	(*env)->PopLocalFrame(env, NULL);
	state = WORKING;
	if (probes_on)
		start_watching();
	return true;
}

int percall_agent_attach(void)
{
	enum state was = IDLE;
	int result;

	if (!__atomic_compare_exchange_n(&state, &was, WORKING, false, __ATOMIC_SEQ_CST,
					 __ATOMIC_SEQ_CST))
		return was == LEAVING ? -EAGAIN : board_fd >= 0 ? board_fd : -EALREADY;
	result = board_create();
	if (result >= 0) {
		int err;

		board_fd = result;
		err = start_watching();
		if (!err)
			return result;
		close(result);
		board_fd = -1;
		result = err;
	}
	__atomic_store_n(&state, IDLE, __ATOMIC_SEQ_CST);
	return result;
}
