# SPDX-License-Identifier: MIT
# Runs threads, generators and a hot loop, and catches the overflow of its stack.
import sys
import zlib
from threading import Thread


def forever(n):
    return forever(n + 1) + 1


def work(n, results):
    text = " ".join(sorted(str(i * n * 7919 % 10007) for i in range(10000)))
    results.append(zlib.crc32(zlib.compress(text.encode())) + 7 ** (900 * n) % 1000003)


for line in sys.stdin:
    results = []
    thread = Thread(target=work, args=(int(line), results))
    thread.start()
    thread.join()
    try:
        forever(0)
    except RecursionError:
        print(results, flush=True)
