/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TOP_PICKER_H
#define TOOLS_TOP_PICKER_H

#include "tools/top/target.h"

/* Lets the user choose a process, and attaches @target to it. False if the user quit instead. */
bool picker_run(struct target *target, const struct session_settings *settings);

#endif
