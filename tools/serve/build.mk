# SPDX-License-Identifier: MIT
TOOL_PACKAGES += libmicrohttpd
