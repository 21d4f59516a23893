/* SPDX-License-Identifier: MIT */
/* doctor's trials of "percall run" and "percall attach", on a process whose calls are known. */
#ifndef TOOLS_CMD_TRIAL_H
#define TOOLS_CMD_TRIAL_H

#include <glib.h>
#include <stdbool.h>

#define TRIAL_CALLS 1000

/* The hidden subcommand that is that process, so that no compiler is needed. */
#define TRIAL_COMMAND "doctor-subject"

int trial_main(int argc, char **argv);
unsigned int trial_counted_function(unsigned int sum, unsigned int number);

/* The error says what went wrong, with the cause and cure that the command itself gave. */
bool trial_run(GError **error);
bool trial_attach(GError **error);

#endif
