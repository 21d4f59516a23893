/* SPDX-License-Identifier: MIT */
#ifndef LIB_PRELOAD_ERASE_H
#define LIB_PRELOAD_ERASE_H

/*
 * Takes our variables, which are no longer in environ, out of /proc/PID/environ too. @preload may
 * be NULL.
 */
void erase_variables(char *link, char *preload);

#endif
