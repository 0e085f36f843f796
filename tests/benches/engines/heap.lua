-- Keeps over 50 MB of tables live, and changes and replaces them at random for ever.
local live, seed = {}, 1
local function random(limit)
  seed = (seed * 1103515245 + 12345) % 2147483648
  return seed // 16 % limit + 1
end
local function record(n)
  return { n, n * 0.5, n, n, n, n, n, n, n, n, n, n, name = "record" }
end
-- Filling makes no garbage.
collectgarbage("stop")
while collectgarbage("count") < 50 * 1024 do
  live[#live + 1] = record(#live)
end
collectgarbage("restart")
while true do
  local old = live[random(#live)]
  old[1] = old[1] + 1
  live[random(#live)] = record(old[1])
end
