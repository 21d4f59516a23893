/* SPDX-License-Identifier: MIT */
/* What the files of a session share. */
#ifndef TOOLS_SESSION_INTERNAL_H
#define TOOLS_SESSION_INTERNAL_H

#include "lib/counter/plan.h"
#include "tools/session/session.h"
#include "tools/session/way.h"

struct session {
	struct session_settings settings; /* its strings are the caller's */
	struct percall_plan plan;
	struct filter *filter;
	void *states[MAX_WAYS]; /* NULL for a way that takes no part */
	bool attached;
	bool blind;	 /* the launched program cannot be measured at all */
	bool own_probes; /* it needs no patching */
	bool refused;	 /* probes cannot go in, and sampling is worth a try */
	bool over;	 /* session_end() has been called */
	bool ended;	 /* no process is left */

	pid_t pid;
	char *command;
	uint64_t start_ns; /* since 1970 */
	int64_t start_us;  /* monotonic, as is end_us */
	int64_t end_us;
	struct profile *totals;	  /* the processes that ended, and the notes */
	bool joined_late;	  /* another tool was recording already */
	struct profile *baseline; /* if so, what it had by then */
	GPtrArray *warnings;
	unsigned int warnings_taken;

	int epoll;
	int timer;
	GHashTable *watches; /* descriptor -> struct watch */
	bool step_due;

	GPtrArray *all;	      /* every struct process; owns them */
	GPtrArray *running;   /* those that have not ended */
	GHashTable *by_pid;   /* the same */
	GHashTable *by_image; /* the first process to run each image */

	unsigned int next_check;    /* where process_end_gone() goes on */
	pid_t pids_seen, pids_born; /* attach.c has looked at, and knows of, pids up to these */
	struct server *server;
	struct children *children;
};

/* Runs the statement that follows for each way that takes part and has the operation @op. */
#define for_each_way(session, i, op)     \
	for (int(i) = 0; ways[i]; (i)++) \
		if ((session)->states[i] && ways[i]->op)

/* session.c */
struct session *session_new(const struct session_settings *settings);

/* Whether the user has left it to percall to sample, and has asked for nothing that rules it out.
 */
bool session_mode_is_open(const struct session *session);

/* Frees @refused, and returns a new session that samples because of @cause, and says so. */
struct session *session_new_sampling(struct session *refused, const GError *cause);

/* That session has failed too. Puts @cause before *@error, unless that is about the exec. */
void session_add_cause(GError **error, const GError *cause);

/* Settles the mode for @program, called @name; then opens the ways. */
bool session_open(struct session *session, const struct program *program, const char *name,
		  GError **error);
void session_start_clock(struct session *session);
void session_step_ways(struct session *session);
void session_on_readable(struct session *session, int fd,
			 void (*ready)(struct session *session, int fd));

/* process.c */
struct process *process_new(struct session *session, pid_t pid);

/* The process that runs @image as @pid. The ways are told if it is new. */
struct process *process_get(struct session *session, pid_t pid, uid_t user, uint64_t image);
void process_end(struct session *session, struct process *process);
void process_end_gone(struct session *session);
void process_end_all(struct session *session);
void process_free(void *process);

/* server.c */
bool server_open(struct session *session, GError **error);
void server_close(struct session *session);

/* Warns of the processes whose requests did not get through. */
void server_report_misses(struct session *session);

/* The variable that leads a process to the server, as "NAME=value". */
const char *server_variable(const struct session *session);

/* What to preload, separated by colons. */
const char *server_libraries(const struct session *session);

/* follow.c */
char *follow_libraries(GError **error);

/* An enum percall_follow, for a program called @name; warns if it goes unmeasured. */
int follow_decide(struct session *session, const struct program *program, const char *name);
char *follow_preload(const char *libraries, const struct program *program);
int follow_answer(struct session *session, const char *libraries, const struct ucred *peer,
		  struct request *request);

/* children.c */
bool children_open(struct session *session, GError **error);
void children_close(struct session *session);

/* attach.c */
void attach_step(struct session *session, bool last);

/* recorder.c */
extern const struct way recorder_way;

#endif
