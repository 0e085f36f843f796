-- Closures, upvalues, varargs, metatables and the collector.

local function account(balance)
  return function(amount) balance = balance + amount end, function() return balance end
end
local pay, balance = account(10)
local _, other_balance = account(99)
pay(5); pay(-2.5)
print(balance(), other_balance())

-- Each turn of a loop has a variable of its own.
local counters = {}
for step = 1, 3 do
  local total = 0
  counters[step] = function() total = total + step; return total end
end
print(counters[1](), counters[3](), counters[3](), counters[2]())

local function memoized(compute)
  local known = {}
  local function ask(n)
    known[n] = known[n] or compute(ask, n)
    return known[n]
  end
  return ask
end
print(memoized(function(fibonacci, n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end)(90))

local function compose(first, ...)
  if not first then return function(...) return ... end end
  local rest = compose(...)
  return function(...) return rest(first(...)) end
end
print(compose(math.max, math.sqrt, function(x) return ("%.10g %a"):format(x, x) end, string.upper)(1, 2, -3))

local Vector = {}
Vector.__add = function(a, b) return setmetatable({ a[1] + b[1], a[2] + b[2] }, Vector) end
Vector.__tostring = function(self) return "(" .. table.concat(self, ", ") .. ")" end
print(setmetatable({ 1, 0.25 }, Vector) + { math.maxinteger, 1e100 })

print(load(string.dump(function(a, b) return a // b, a % b, a / b end))(-7, 2))
print(string.unpack("<i3dz", string.pack("<i3dz", -70000, math.pi, utf8.char(77, 228, 8364))))

local weak = setmetatable({}, { __mode = "v" })
local function litter() weak.lost = setmetatable({}, { __gc = function() print("collected") end }) end
litter()
weak.kept = counters
collectgarbage()
print(weak.lost, weak.kept == counters)
