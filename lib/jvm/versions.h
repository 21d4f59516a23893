/* SPDX-License-Identifier: MIT */
#ifndef LIB_JVM_VERSIONS_H
#define LIB_JVM_VERSIONS_H

/* The last release of HotSpot whose frames and class files are known. */
#define JVM_NEWEST_VERSION 25

/* The module of every Java method in a profile. */
#define JVM_MODULE "[java]"

#endif
