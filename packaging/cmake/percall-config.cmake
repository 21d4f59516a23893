# SPDX-License-Identifier: MIT
# find_package(percall) gives the targets percall::percall and percall::static.

# The real path, since /lib may be a link to /usr/lib.
get_filename_component(_percall_lib "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_percall_lib "${_percall_lib}/../.." ABSOLUTE)
get_filename_component(_percall_include "${_percall_lib}/@INCLUDEDIR@" ABSOLUTE)

if(NOT TARGET percall::percall)
	add_library(percall::percall SHARED IMPORTED)
	add_library(percall::static STATIC IMPORTED)
	set_target_properties(percall::percall PROPERTIES
		IMPORTED_LOCATION "${_percall_lib}/libpercall.so.@VERSION@")
	set_target_properties(percall::static PROPERTIES
		IMPORTED_LOCATION "${_percall_lib}/libpercall.a")
	set_target_properties(percall::percall percall::static PROPERTIES
		INTERFACE_INCLUDE_DIRECTORIES "${_percall_include}")
endif()

unset(_percall_lib)
unset(_percall_include)
