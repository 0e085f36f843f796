// Runs the Lua script on standard input. The arguments become the script's `...`.
#include <stdio.h>

#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"

int main(int argc, char **argv) {
    lua_State *lua = luaL_newstate();
    if (!lua) return 1;
    luaL_openlibs(lua);
    int status = luaL_loadfile(lua, NULL);
    if (status == LUA_OK) {
        luaL_checkstack(lua, argc, "too many arguments");
        for (int i = 1; i < argc; i++) lua_pushstring(lua, argv[i]);
        status = lua_pcall(lua, argc - 1, 0, 0);
    }
    if (status != LUA_OK) fprintf(stderr, "lua: %s\n", luaL_tolstring(lua, -1, NULL));
    lua_close(lua);
    return status != LUA_OK;
}
