-- Errors of every origin. Each is a longjmp through the interpreter's C frames.

print(pcall(error, "plain"))
print(pcall(function() error("with a place") end))
print(select(2, pcall(error, { code = 42 })).code)
print(pcall(function() local missing; return missing.field end))
print(pcall(function() return 1 + {} end))
print(pcall(function() return 1 // 0 end))
print(pcall(function() return 1.5 | 1 end))
print(pcall(string.rep))
print(pcall(string.find, "text", "[unclosed"))
print(load("return 1 +", "=syntax"))
print(xpcall(error, function(message) return "handled " .. message end, "once"))

-- From a callback that C code called.
print(pcall(table.sort, { 3, 2, 1 }, function() error("in a comparison", 0) end))
print(pcall(string.gsub, "abc", ".", function(letter) assert(letter ~= "c", "no c") end))

-- Caught and thrown again at each of many levels.
local function rethrow(depth)
  if depth == 0 then error(0) end
  local _, count = pcall(rethrow, depth - 1)
  error(count + 1)
end
print(pcall(rethrow, 40))

-- Until Lua's own limit on C calls stops it.
local bottomless = setmetatable({}, { __index = function(self, key) return self[key + 1] end })
print(pcall(function() return bottomless[1] end))

local function guard(name)
  return setmetatable({}, { __close = function(_, reason) print("closing", name, reason) end })
end
print(pcall(function()
  local outer <close> = guard("outer")
  local inner <close> = guard("inner")
  error("unwinding", 0)
end))
