# SPDX-License-Identifier: MIT
TOOL_PACKAGES += libdw libelf zlib
TOOL_LIBS += -liberty
