/* SPDX-License-Identifier: MIT */
/* A profile as one web page that needs no network. */
#ifndef TOOLS_HTML_HTML_H
#define TOOLS_HTML_HTML_H

#include "tools/view/view.h"

#include <stdio.h>

/* Errors stay in @out. */
void html_write(struct view *view, FILE *out);

#endif
