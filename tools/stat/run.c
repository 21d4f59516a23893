// SPDX-License-Identifier: MIT
/* Starts the command, if there is one, and counts until it, the tasks or the user say stop. */
#include "tools/stat/stat.h"
#include "tools/util/message.h"
#include "tools/util/proc.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#define POLL_US 50000
#define EXIT_NOT_RUNNABLE 126
#define EXIT_NOT_FOUND 127

/* What percall changes for itself, and the command must get back. */
struct inheritance {
	sigset_t mask;
	struct sigaction on_child;
};

/**
 * struct run - one run
 * @child:	0 if there is no command
 * @go_fd:	a byte lets the child exec; closing it makes the child exit
 * @failure_fd:	gives the errno of a failed exec
 * @latest:	the readings at the end of the last interval
 * @stopping:	a signal has asked for the end
 */
struct run {
	const struct stat_job *job;
	const struct stat_output *output;
	sigset_t signals;
	pid_t child;
	int go_fd;
	int failure_fd;
	struct stat_perf *perf;
	struct stat_proc *proc;
	struct stat_reading *latest;
	int64_t start_us;
	int64_t latest_us;
	bool stopping;
};

static G_NORETURN void become_command(char **command, const struct inheritance *original, int go_fd,
				      int failure_fd)
{
	char byte;
	int err;

	sigaction(SIGCHLD, &original->on_child, NULL);
	sigprocmask(SIG_SETMASK, &original->mask, NULL);
	if (read(go_fd, &byte, 1) != 1)
		_exit(EXIT_TROUBLE);
	execvp(command[0], command);
	err = errno;
	_exit(write(failure_fd, &err, sizeof(err)) < 0);
}

static bool spawn_paused(struct run *run, const struct inheritance *original, GError **error)
{
	int go[2], failure[2];

	if (pipe2(go, O_CLOEXEC) || pipe2(failure, O_CLOEXEC))
		return fail(error, "cannot make a pipe: %s", g_strerror(errno));
	run->child = fork();
	if (run->child < 0)
		return fail(error, "cannot fork: %s", g_strerror(errno));
	if (!run->child) {
		close(go[1]);
		become_command(run->job->target.command, original, go[0], failure[1]);
	}
	close(go[0]);
	close(failure[1]);
	run->go_fd = go[1];
	run->failure_fd = failure[0];
	return true;
}

/* Lets the child exec if @go, and otherwise ends it. Returns the errno of its exec. */
static int release(struct run *run, bool go)
{
	int err = go && write(run->go_fd, "", 1) != 1 ? errno : 0;

	close(run->go_fd);
	if (read(run->failure_fd, &err, sizeof(err)) < 0)
		err = errno;
	close(run->failure_fd);
	if (err || !go)
		waitpid(run->child, NULL, 0);
	return err;
}

static struct stat_reading *new_table(const struct stat_job *job)
{
	return g_new0(struct stat_reading, (size_t)job->rows * job->event_count);
}

/* Adds what has been counted since the last call to @result. */
static void collect(struct run *run, int64_t now_us, struct stat_result *result)
{
	g_autofree struct stat_reading *before = run->latest;

	run->latest = new_table(run->job);
	stat_perf_read(run->perf, run->latest);
	stat_proc_read(run->proc, run->latest);
	stat_result_add(result, run->job, before, run->latest);
	stat_mean_add(&result->elapsed_s, (double)(now_us - run->latest_us) / G_USEC_PER_SEC);
	run->latest_us = now_us;
}

static void print_interval(struct run *run, int64_t now_us)
{
	struct stat_result result = stat_result_new(run->job);

	result.at_s = (double)MAX(now_us - run->start_us, 1) / G_USEC_PER_SEC;
	collect(run, now_us, &result);
	stat_print(run->output, run->job, &result);
	g_free(result.figures);
}

static bool any_alive(const GArray *ids)
{
	for (unsigned int i = 0; i < ids->len; i++)
		if (proc_is_alive(g_array_index(ids, pid_t, i)))
			return true;
	return false;
}

/* Leaves an ended command unreaped, so that its accounts can still be read. */
static bool has_ended(const struct run *run)
{
	const struct stat_target *target = &run->job->target;
	siginfo_t info = {};

	if (run->child)
		return waitid(P_PID, run->child, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
	return run->stopping ||
	       (!stat_counts_cpus(target) && !any_alive(target->pids) && !any_alive(target->tids));
}

static void sleep_until(struct run *run, int64_t deadline_us)
{
	int64_t left_us = MAX(deadline_us - g_get_monotonic_time(), 0);
	struct timespec left = { left_us / G_USEC_PER_SEC, left_us % G_USEC_PER_SEC * 1000 };
	siginfo_t info;

	if (sigtimedwait(&run->signals, &info, &left) < 0 || info.si_signo == SIGCHLD)
		return;
	run->stopping = true;
	/* The terminal sends its signals to the command too. */
	if (run->child && info.si_code != SI_KERNEL)
		kill(run->child, info.si_signo);
}

/* Returns true if it was percall's own limits that ended the count. */
static bool watch(struct run *run)
{
	const struct stat_job *job = run->job;
	int64_t interval_us = job->interval_ms * 1000LL, now_us = run->start_us;
	int64_t end_us = job->timeout_ms ? now_us + job->timeout_ms * 1000LL : INT64_MAX;
	int64_t next_us = interval_us ? now_us + interval_us : INT64_MAX;
	bool polls = run->proc || !run->child;
	unsigned int intervals = 0;

	while (!has_ended(run)) {
		sleep_until(run, MIN(MIN(next_us, end_us),
				     now_us + (polls ? POLL_US : G_TIME_SPAN_HOUR)));
		now_us = g_get_monotonic_time();
		if (now_us >= end_us || (now_us >= next_us && ++intervals == job->interval_count))
			return true;
		if (has_ended(run))
			break;
		stat_proc_poll(run->proc, now_us >= next_us);
		if (now_us >= next_us) {
			print_interval(run, now_us);
			next_us += (now_us - next_us) / interval_us * interval_us + interval_us;
		}
	}
	return false;
}

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

static int reap(struct run *run, struct stat_result *total)
{
	struct rusage usage = {};
	int status = 0;

	wait4(run->child, &status, 0, &usage);
	stat_proc_finish(run->proc, &usage);
	if (stat_counts_command(&run->job->target)) {
		stat_mean_add(&total->user_s, seconds(usage.ru_utime));
		stat_mean_add(&total->system_s, seconds(usage.ru_stime));
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static int count(struct run *run, struct stat_result *total)
{
	char **command = run->job->target.command;
	bool cut_short = watch(run);
	int64_t end_us = g_get_monotonic_time();
	int status = 0;

	stat_proc_poll(run->proc, true);
	if (run->child && !cut_short)
		status = reap(run, total);
	if (run->job->interval_ms)
		print_interval(run, end_us);
	else
		collect(run, end_us, total);
	if (command && stat_perf_was_shed(run->perf) && total->elapsed_s.count <= 1)
		message("the kernel takes perf's counters off a program that is setuid or unreadable, as '%s' seems to be",
			command[0]);
	if (run->child && cut_short) {
		kill(run->child, SIGTERM);
		while (!has_ended(run))
			sleep_until(run, g_get_monotonic_time() + G_TIME_SPAN_HOUR);
		waitpid(run->child, NULL, 0);
	}
	return status;
}

static bool run_once(struct run *run, const struct inheritance *original, struct stat_result *total,
		     int *status, GError **error)
{
	char **command = run->job->target.command;
	int err = 0;

	if (command && !spawn_paused(run, original, error))
		return false;
	run->perf = stat_perf_open(run->job, run->child, error);
	if (!run->perf) {
		if (command)
			release(run, false);
		return false;
	}
	run->proc = stat_proc_open(run->job, run->child);
	run->latest = new_table(run->job);
	run->start_us = run->latest_us = g_get_monotonic_time();
	if (command)
		err = release(run, true);
	if (err) {
		fail(error, "cannot run '%s': %s", command[0], g_strerror(err));
		*status = err == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE;
	} else {
		int this_status = count(run, total);

		*status = *status ?: this_status;
	}
	g_free(run->latest);
	stat_proc_close(run->proc);
	stat_perf_close(run->perf);
	return !err;
}

static void take_over(struct run *run, struct inheritance *original)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action = { .sa_handler = SIG_DFL };

	sigemptyset(&run->signals);
	sigaddset(&run->signals, SIGCHLD);
	sigaction(SIGCHLD, &action, &original->on_child);
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
		if (endings[i] != SIGHUP ||
		    (!sigaction(SIGHUP, NULL, &action) && action.sa_handler != SIG_IGN))
			sigaddset(&run->signals, endings[i]);
	sigprocmask(SIG_BLOCK, &run->signals, &original->mask);
}

bool stat_run(const struct stat_job *job, const struct stat_output *output, int *status,
	      GError **error)
{
	struct run run = { .job = job, .output = output };
	struct stat_result total = stat_result_new(job);
	struct inheritance original;
	bool ok = true;

	*status = 0;
	take_over(&run, &original);
	for (unsigned int i = 0; ok && i < job->repeats && !run.stopping; i++)
		ok = run_once(&run, &original, &total, status, error);
	if (total.elapsed_s.count)
		stat_print(output, job, &total);
	g_free(total.figures);
	return ok;
}
