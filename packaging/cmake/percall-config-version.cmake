# SPDX-License-Identifier: MIT
# A release serves requests for itself and for earlier ones of its major version.

set(PACKAGE_VERSION "@VERSION@")
string(REGEX MATCH "^[0-9]+" _percall_major "${PACKAGE_VERSION}")

if(PACKAGE_FIND_VERSION_MAJOR EQUAL _percall_major AND
   PACKAGE_FIND_VERSION VERSION_LESS_EQUAL PACKAGE_VERSION)
	set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_FIND_VERSION VERSION_EQUAL PACKAGE_VERSION)
	set(PACKAGE_VERSION_EXACT TRUE)
endif()
