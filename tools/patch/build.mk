# SPDX-License-Identifier: MIT
TOOL_LIBS += -lZydis
