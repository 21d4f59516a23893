# SPDX-License-Identifier: MIT
TOOL_PACKAGES += libdw libelf liblzma zlib
TOOL_LIBS += -liberty
