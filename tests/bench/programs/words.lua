-- SPDX-License-Identifier: MIT
-- words.lua ROUNDS: counts, sorts and rewrites the words of a made-up text.
math.randomseed(1)
local size = 0
for _ = 1, tonumber(arg[1]) do
	local words, counts, order = {}, {}, {}
	for i = 1, 50000 do
		words[i] = string.format("w%x", math.random(math.random(9000)))
	end
	local text = table.concat(words, " ")
	for word in text:gmatch("%w+") do
		if not counts[word] then order[#order + 1] = word end
		counts[word] = (counts[word] or 0) + 1
	end
	table.sort(order, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
	size = size + #text:gsub("%w+", function(word) return word:upper() .. counts[word] end)
end
print(size)
