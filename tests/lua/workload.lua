-- A benchmark of calls, tables, strings, floats and the collector. Its argument is the number of rounds.

local rounds = math.tointeger(... or 1)

local state = 1
local function random(limit)
  state = state * 6364136223846793005 + 1442695040888963407
  return (state >> 33) % limit + 1
end

local function grow(depth)
  return depth == 0 and {} or { grow(depth - 1), grow(depth - 1) }
end

local function count(tree)
  return tree[1] and 1 + count(tree[1]) + count(tree[2]) or 1
end

local function commonest_word()
  local syllables, words, seen = { "belt", "drop", "gang", "mor", "sel", "turf" }, {}, {}
  for index = 1, 100 do words[index] = syllables[random(6)] .. syllables[random(6)] end
  for word in table.concat(words, " "):gmatch("%a+") do seen[word] = (seen[word] or 0) + 1 end
  table.sort(words, function(a, b) return seen[a] > seen[b] or seen[a] == seen[b] and a < b end)
  return words[1]
end

local function quarter_circle(steps)
  local area = 0.0
  for step = 1, steps do area = area + math.sqrt(1 - ((step - 0.5) / steps) ^ 2) / steps end
  return area
end

local nodes, area, word = 0, 0.0, nil
for _ = 1, rounds do
  nodes = nodes + count(grow(6 + random(2)))
  area = area + quarter_circle(100 + random(100))
  word = commonest_word()
end
print(("%d nodes, pi is near %.12f, and the last word is %s"):format(nodes, 4 * area / rounds, word))
