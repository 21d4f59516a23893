# SPDX-License-Identifier: MIT
# doctor looks for this function by name, in a command that may have been stripped.
TOOL_LIBS += -Wl,--export-dynamic-symbol=trial_counted_function
