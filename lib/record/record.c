// SPDX-License-Identifier: MIT
#include "lib/record/bucket.h"
#include "lib/record/record.h"
