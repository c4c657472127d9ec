/* Telling the embedder of writes to the tables that it watches, of switches between coroutines, and of its bell. */

void undangle_set_observer(lua_State *L, const undangle_Observer *observer) {
  G(L)->observer = *observer;
}

volatile int *undangle_bell(lua_State *L) { return &G(L)->bell; }

static void answer_bell(lua_State *L) {
  if (!is_bell_ringing(L)) return;
  silence_bell(L);
  if (G(L)->observer.on_bell) G(L)->observer.on_bell(L);
}

static void tell_of_write(lua_State *L, Table *t) {
  t->flags &= cast_byte(~WATCHED);
  if (G(L)->observer.on_write) G(L)->observer.on_write(L, t);
}

void undangle_tell_of_write(lua_State *L, Table *t) { tell_of_write(L, t); }

static void tell_of_switch(lua_State *thread) {
  if (G(thread)->observer.on_switch) G(thread)->observer.on_switch(thread);
}

/* The values that the caller is about to take from the coroutine are put aside meanwhile. With them it would look
 * as if it had yet to start, and whatever runs could close it or resume it. */
static void tell_of_end(lua_State *L, lua_State *coroutine, int results) {
  if (!G(L)->observer.on_end || !lua_checkstack(L, results + 2)) return;
  lua_xmove(coroutine, L, results);
  lua_pushcfunction(L, G(L)->observer.on_end);
  setthvalue2s(L, L->top.p, coroutine);
  L->top.p++;
  lua_call(L, 1, 0);
  if (!lua_checkstack(coroutine, results)) luaL_error(L, "too many results to resume");
  lua_xmove(L, coroutine, results);
}

/* `lua_resume`, for the coroutine library. */
static int observed_resume(lua_State *coroutine, lua_State *from, int arguments, int *results) {
  const int is_suspended = coroutine->status == LUA_YIELD;
  tell_of_switch(coroutine);
  const int status = lua_resume(coroutine, from, arguments, results);
  tell_of_switch(from);
  if (is_suspended && coroutine->status != LUA_YIELD) tell_of_end(from, coroutine, status == LUA_OK ? *results : 1);
  return status;
}

/* `lua_closethread`, for the coroutine library. */
static int observed_close(lua_State *coroutine, lua_State *from) {
  const int is_suspended = coroutine->status == LUA_YIELD;
  tell_of_switch(coroutine);
  const int status = lua_closethread(coroutine, from);
  tell_of_switch(from);
  if (is_suspended) tell_of_end(from, coroutine, status != LUA_OK);
  return status;
}
