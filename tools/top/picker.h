/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TOP_PICKER_H
#define TOOLS_TOP_PICKER_H

#include "tools/top/subject.h"

/* Lets the user choose a process, and attaches @subject to it. False if the user quit instead. */
bool picker_run(struct subject *subject, const struct session_settings *settings);

#endif
