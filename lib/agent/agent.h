/* SPDX-License-Identifier: MIT */
/* What the agents for managed runtimes share with each other and with the tool. */
#ifndef LIB_AGENT_AGENT_H
#define LIB_AGENT_AGENT_H

#define AGENT_JVM_FILE "libpercall-jvm.so"
#define AGENT_MONO_FILE "libpercall-mono.so"

#endif
