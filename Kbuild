# SPDX-License-Identifier: GPL-2.0
obj-m := percall.o
percall-y := $(addprefix kmod/,config.o counter.o device.o hooks.o main.o page.o pmu.o quota.o set.o)
