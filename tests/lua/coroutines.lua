-- Coroutines. A yield leaves the interpreter by longjmp, and a resume enters it again.

local function permutations(items, count)
  if count <= 1 then return coroutine.yield(table.concat(items)) end
  for index = 1, count do
    items[index], items[count] = items[count], items[index]
    permutations(items, count - 1)
    items[index], items[count] = items[count], items[index]
  end
end
local found = {}
for word in coroutine.wrap(function() permutations({ "m", "i", "l", "k" }, 4) end) do found[#found + 1] = word end
print(table.concat(found, " "))

-- A sieve with one coroutine for each prime, each resuming the one before.
local source = coroutine.wrap(function() for n = 2, math.huge do coroutine.yield(n) end end)
local primes = {}
for index = 1, 20 do
  local prime, before = source(), source
  primes[index] = prime
  source = coroutine.wrap(function()
    for n in before do
      if n % prime ~= 0 then coroutine.yield(n) end
    end
  end)
end
print(table.concat(primes, " "))

-- Values go both ways, and a yield may cross a pcall.
local worker = coroutine.create(function(a, b)
  print("caught", pcall(function() error(coroutine.yield(a + b), 0) end))
  coroutine.yield(coroutine.isyieldable())
  error("the end")
end)
print(coroutine.resume(worker, 1, 2))
print(coroutine.resume(worker, "sent in"))
print(coroutine.status(worker), coroutine.resume(worker))
print(coroutine.status(worker), coroutine.resume(worker))

-- But it may not cross a C function that has no continuation.
print(coroutine.resume(coroutine.create(function() table.sort({ 2, 1 }, coroutine.yield) end)))

local suspended = coroutine.create(function()
  local resource <close> = setmetatable({}, { __close = function() print("released") end })
  coroutine.yield()
end)
coroutine.resume(suspended)
print(coroutine.close(suspended))
