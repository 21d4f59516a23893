/* SPDX-License-Identifier: MIT */
#ifndef LIB_PRELOAD_V8_H
#define LIB_PRELOAD_V8_H

/* If the program is Node, has it write a perf map for the tool. Call before its main(). */
void have_v8_name_code(char **argv);

#endif
