# SPDX-License-Identifier: MIT
LIB_DIRS += lib/confine
