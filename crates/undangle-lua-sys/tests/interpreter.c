/* Runs scripts on undangle's Lua with every standard library, for Lua's own test suite. */

#include "../c/lua.c"

#include "linit.c"
#include "loadlib.c"

int main(int count, char **arguments) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  for (int i = 1; i < count; i++) {
    if (luaL_dofile(L, arguments[i]) != LUA_OK) {
      puts(lua_tostring(L, -1));
      return EXIT_FAILURE;
    }
  }
  lua_close(L);
  return EXIT_SUCCESS;
}
