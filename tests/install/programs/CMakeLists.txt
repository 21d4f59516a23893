# SPDX-License-Identifier: MIT
cmake_minimum_required(VERSION 3.25...4.4)
project(user C)
find_package(percall ${WANTED} REQUIRED)
add_executable(shared user.c)
add_executable(static user.c)
target_link_libraries(shared percall::percall)
target_link_libraries(static percall::static)
