-- SPDX-License-Identifier: MIT
-- Switches coroutines, leaves hot loops by side exits, and unwinds from errors.
for line in io.lines() do
	local n, sum, words = tonumber(line), 0, {}
	local squares = coroutine.wrap(function()
		for i = 1, math.huge do coroutine.yield(i * i * n % 10007) end
	end)
	for i = 1, 5000 do words[i] = tostring(squares()) end
	table.sort(words)
	for i = 1, 100000 do sum = sum + (i % 97 == 0 and math.sin(i) or math.floor(i / 3)) end
	for i = 1, 100 do sum = sum + #select(2, pcall(error, words[i])) end
	print(sum, select(2, table.concat(words):gsub("(%d)%1", "")))
	io.stdout:flush()
end
