// SPDX-License-Identifier: MIT
#include "lib/record/bucket.h"
