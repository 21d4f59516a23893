/* SPDX-License-Identifier: MIT */
#ifndef LIB_JIT_V8_H
#define LIB_JIT_V8_H

/* v8::V8::SetFlagsFromString(const char *), which Node exports for its add-ons. */
#define V8_SET_FLAGS "_ZN2v82V818SetFlagsFromStringEPKc"

#endif
