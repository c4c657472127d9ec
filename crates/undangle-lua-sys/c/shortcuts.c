/* Ways for the embedder to answer a script without a call, which would cost more than the answer. */

/* It reads or writes `value`, and returns 1; or it returns 0, and the metamethod is called. */
typedef int (*Shortcut)(lua_State *L, const TValue *object, const TValue *key, TValue *value);

static inline int try_shortcut(lua_State *L, int which, const TValue *object, const TValue *key, TValue *value) {
  if (!ttisfulluserdata(object)) return 0;
  const Table *metatable = uvalue(object)->metatable;
  if (!metatable || metatable->alimit < SHORTCUTS || !ttislcf(&metatable->array[which])) return 0;
  return ((Shortcut)(void (*)(void))fvalue(&metatable->array[which]))(L, object, key, value);
}

/* Gives a shortcut to a metatable that has room for them in its array, and that no script can reach. */
void undangle_set_shortcut(Table *metatable, int which, Shortcut shortcut) {
  setfvalue(&metatable->array[which], (lua_CFunction)(void (*)(void))shortcut);
}

undangle_Steps *undangle_steps(lua_State *L) { return &G(L)->steps; }

/* Gives the generic `for` with the registers from `ra` on its next `wanted` values, if they are ready. */
static inline int take_prepared_step(lua_State *L, StkId ra, int wanted) {
  const undangle_Steps *steps = &G(L)->steps;
  if (!ttisCclosure(s2v(ra)) || clCvalue(s2v(ra)) != steps->closure) return 0;
  /* Another closure may have got the address of one that has been collected. */
  if (clCvalue(s2v(ra))->f != steps->function || *steps->taken >= steps->count) return 0;
  const size_t width = steps->width;
  const TValue *values = steps->values + (*steps->taken)++ * width;
  setobj2s(L, ra + 2, values);
  for (size_t i = 0; i < (size_t)wanted; i++) {
    if (i < width) {
      setobj2s(L, ra + 4 + i, values + i);
    } else {
      setnilvalue(s2v(ra + 4 + i));
    }
  }
  return 1;
}
