<?php
// SPDX-License-Identifier: MIT
// Switches fibers, and runs regular expressions that are compiled to machine code.
while ($n = (int)fgets(STDIN)) {
	$fiber = new Fiber(function () use ($n) {
		for ($i = 0;; $i++)
			Fiber::suspend(hash('sha256', $i * $n));
	});
	for ($text = $fiber->start(); strlen($text) < 100000;)
		$text .= $fiber->resume();
	echo preg_match_all('/(\d)\1+[a-f]/', $text), ' ', crc32(base64_encode($text)), "\n";
}
