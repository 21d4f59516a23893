/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_HTML_DATA_H
#define TOOLS_HTML_DATA_H

#include "tools/view/view.h"

#include <stdio.h>

/* The JSON that the page's script reads. */
void html_write_data(struct view *view, FILE *out);

#endif
