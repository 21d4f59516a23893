// SPDX-License-Identifier: MIT
/* Starts the program as the shell would have, but for the two variables that bring percall in. */
#include "lib/link/wire.h"
#include "tools/session/internal.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the tool inherited, before it or its libraries changed any of it. */
static struct {
	sigset_t blocked;
	sigset_t ignored;
} inherited;

__attribute__((constructor)) static void remember_inheritance(void)
{
	struct sigaction action;

	sigprocmask(SIG_SETMASK, NULL, &inherited.blocked);
	for (int number = 1; number < NSIG; number++)
		if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN)
			sigaddset(&inherited.ignored, number);
}

static void restore_inheritance(void)
{
	for (int number = 1; number < NSIG; number++)
		signal(number, sigismember(&inherited.ignored, number) > 0 ? SIG_IGN : SIG_DFL);
	sigprocmask(SIG_SETMASK, &inherited.blocked, NULL);
}

static void take_stdio(const int stdio[3])
{
	int copies[3];

	setsid();
	for (int i = 0; i < 3; i++)
		copies[i] = fcntl(stdio[i], F_DUPFD_CLOEXEC, 3);
	for (int i = 0; i < 3; i++)
		dup2(copies[i], i);
	for (int i = 0; i < 3 && ioctl(i, TIOCSCTTY, 0); i++)
		;
}

/* Waits for a byte on @gate, and sends back the errno of an exec that fails. */
static G_NORETURN void become_program(int gate, char *const argv[], char **envp, const int stdio[3])
{
	char go;

	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1) {
		if (stdio)
			take_stdio(stdio);
		restore_inheritance();
		execvpe(argv[0], argv, envp);
		send(gate, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(127);
}

static bool fail_exec(const char *name, int err, GError **error)
{
	g_autofree char *found = g_find_program_in_path(name);
	const char *why = g_strerror(err), *hint = "";

	if (err == ENOENT && found)
		why = "its interpreter or loader is missing, or its first line ends in CRLF";
	else if (err == ENOENT && !strchr(name, '/'))
		why = "it is not in PATH";
	else if (g_file_test(name, G_FILE_TEST_IS_DIR))
		why = g_strerror(EISDIR);
	if (err == ENOENT && !found && !strchr(name, '/') && !access(name, X_OK))
		hint = "; put ./ before it to run the one in this folder";
	g_set_error(error, SESSION_EXEC_ERROR, err, "cannot run '%s': %s%s", name, why, hint);
	return false;
}

static bool open_gate(struct session *session, int gate, const char *name, GError **error)
{
	int err;

	for_each_way(session, i, spawned) {
		if (!ways[i]->spawned(session->states[i], session->pid, error)) {
			session->refused = session_may_sample_instead(session);
			return false;
		}
	}
	session_start_clock(session);
	send(gate, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(gate, &err, sizeof(err))) == sizeof(err))
		return fail_exec(name, err, error);
	return true;
}

static bool spawn(struct session *session, char *const argv[], char **envp, const int stdio[3],
		  GError **error)
{
	sigset_t all, mask;
	int gate[2];
	bool started;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
		return fail(error, "cannot start '%s': %s", argv[0], g_strerror(errno));

	/* The tool's handlers must never run in the child. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	session->pid = fork();
	if (!session->pid) {
		close(gate[0]);
		become_program(gate[1], argv, envp, stdio);
	}
	if (session->pid < 0)
		fail(error, "cannot start '%s': %s", argv[0], g_strerror(errno));
	pthread_sigmask(SIG_SETMASK, &mask, NULL);

	close(gate[1]);
	started = session->pid > 0 && open_gate(session, gate[0], argv[0], error);
	close(gate[0]);
	if (!started && session->pid > 0) {
		kill(session->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(session->pid, NULL, 0));
	}
	return started;
}

static char **make_environment(struct session *session, const struct program *program, int how)
{
	char **envp = g_get_environ();

	if (how != PERCALL_FOLLOW_NOT) {
		g_auto(GStrv) link = g_strsplit(server_variable(session), "=", 2);

		envp = g_environ_setenv(envp, link[0], link[1], true);
	}
	if (how == PERCALL_FOLLOW_PRELOAD) {
		g_autofree char *ours = follow_preload(server_libraries(session), program);
		g_autofree char *both = g_strjoin(" ", ours, g_getenv("LD_PRELOAD"), NULL);
		unsigned int count = g_strv_length(envp);

		/* Beside the user's own, which the program finds untouched. The loader takes the
		 * last. */
		envp = g_renew(char *, envp, count + 2);
		envp[count] = g_strconcat("LD_PRELOAD=", both, NULL);
		envp[count + 1] = NULL;
	}
	return envp;
}

static bool launch(struct session *session, char *const argv[], const int stdio[3], GError **error)
{
	g_auto(GStrv) envp = NULL;
	struct program program, final;
	int how;

	session->command = command_line(argv);
	program_examine_command(argv, &program, &final);
	if (!session_open(session, &final, argv[0], error) || !server_open(session, error) ||
	    !children_open(session, error))
		return false;

	how = follow_decide(session, &program, argv[0]);
	envp = make_environment(session, &program, how);
	if (!spawn(session, argv, envp, stdio, error))
		return false;

	/* Any other program makes itself known. */
	if (how == PERCALL_FOLLOW_NOT) {
		struct process *process = process_new(session, session->pid);

		process->program = program;
		session->blind = session->settings.mode != SESSION_SAMPLE ||
				 !program_can_be_sampled(&program);
		for_each_way(session, i, appeared)
			ways[i]->appeared(session->states[i], process);
	}
	return true;
}

struct session *session_launch(const struct session_settings *settings, char *const argv[],
			       const int stdio[3], GError **error)
{
	struct session *session = session_new(settings);
	g_autoptr(GError) cause = NULL;

	if (launch(session, argv, stdio, &cause))
		return session;
	if (session->refused) {
		session = session_new_sampling(session, cause);
		if (launch(session, argv, stdio, error))
			return session;
		session_add_cause(error, cause);
	} else {
		g_propagate_error(error, g_steal_pointer(&cause));
	}
	session_free(session);
	return NULL;
}
