# SPDX-License-Identifier: MIT
# Runs the kernels of BLAS and LAPACK for each type of number.
import sys
import zlib

import numpy

for line in sys.stdin:
    random = numpy.random.default_rng(int(line))
    for kind in "fdFD":
        a = random.random((67, 67)).astype(kind)
        results = a @ a, a @ a[0], numpy.linalg.inv(a), numpy.linalg.svd(a)[1], numpy.exp(a)
        print([zlib.crc32(result.tobytes()) for result in results], flush=True)
