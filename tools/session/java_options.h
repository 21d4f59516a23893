/* SPDX-License-Identifier: MIT */
/* Reads the options that a JVM is about to get, since the mode is chosen before it starts. */
#ifndef TOOLS_SESSION_JAVA_OPTIONS_H
#define TOOLS_SESSION_JAVA_OPTIONS_H

/*
 * The option that will make the launcher @argv, of JDK @version, save its classes for later runs;
 * or NULL. This is only a forecast. The agent asks the VM itself before it adds any probe.
 */
const char *java_saving_option(char *const argv[], int version);

#endif
