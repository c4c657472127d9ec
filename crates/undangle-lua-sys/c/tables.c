/* Whole tables: walking, watching, copying and comparing them. */

/* Pushes the key and the value after `*rank`, and moves that on. It returns 0 at the end. */
int undangle_next_entry(lua_State *L, Table *t, Rank *rank) {
  const int more = order_step(L, t, rank, NO_LIMIT, L->top.p);
  if (more) L->top.p += 2;
  return more;
}

/* The rank of the key at an index; 0 if the table lacks it. */
Rank undangle_rank(lua_State *L, Table *t, int key) {
  return isempty(luaH_get(t, index2value(L, key))) ? 0 : rank_of(t, index2value(L, key));
}

/* The highest rank that any key has yet. */
Rank undangle_last_rank(lua_State *L) { return G(L)->lastrank; }

/* Has the observer told of the next write to a table. */
void undangle_watch(Table *t) { t->flags |= WATCHED; }

/* Removes every entry of a table, and frees their room. */
void undangle_clear_table(lua_State *L, Table *t) {
  note_write(L, t);
  luaM_freearray(L, t->array, luaH_realasize(t));
  t->array = NULL;
  t->alimit = 0;
  setrealasize(t);
  freehash(L, t);
  setnodevector(L, t, 0);
}

/* Gives a table the entries of another, with their ranks. */
void undangle_assign_table(lua_State *L, Table *to, Table *from) {
  if (to == from) return;
  note_write(L, to);
  const unsigned elements = luaH_realasize(from), earlier = luaH_realasize(to);
  if (elements != earlier) {
    TValue *array = luaM_newvector(L, elements, TValue);
    luaM_freearray(L, to->array, earlier);
    to->array = array;
  }
  if (elements > 0) memcpy(to->array, from->array, elements * sizeof(TValue));
  to->alimit = from->alimit;
  to->flags = from->flags & BITRAS;

  if (allocsizenode(to) != allocsizenode(from)) {
    freehash(L, to);
    setnodevector(L, to, 0);
    setnodevector(L, to, allocsizenode(from));
  }
  if (!isdummy(from)) {
    drop_index(L, to);
    memcpy(to->node, from->node, sizenode(from) * sizeof(Node));
    to->lastfree = to->node + (from->lastfree - from->node);
  }
  if (isblack(to)) luaC_barrierback_(L, obj2gco(to));
}

/* Sets a metatable, or with null removes it, and never has the table finalized. */
void undangle_set_metatable(lua_State *L, Table *t, Table *metatable) {
  t->metatable = metatable;
  if (metatable) luaC_objbarrier(L, t, metatable);
}

/* Stores a value in the registry. It marks the value, where Lua would have the collector go through the
 * whole registry again, and through all that has been added to it, in the one step that it cannot divide. */
void undangle_set_anchor(lua_State *L, lua_Integer key, TValue *value) {
  Table *registry = hvalue(&G(L)->l_registry);
  luaH_setint(L, registry, key, value);
  luaC_barrier(L, registry, value);
}

/* Whether two values are the very same. Unlike `==`, it tells 1 from 1.0, and takes a NaN for itself. */
static int are_identical(const TValue *a, const TValue *b) {
  if (isempty(a) || isempty(b)) return isempty(a) && isempty(b);
  if (rawtt(a) != rawtt(b)) return 0;
  return ttisnumber(a) ? val_(a).i == val_(b).i : luaV_rawequalobj(a, b);
}

int undangle_are_identical(lua_State *L, int a, int b) {
  return are_identical(index2value(L, a), index2value(L, b));
}

/* Whether a table is still as it was when `copy` was assigned from it. A rehash counts as a change. */
int undangle_is_unchanged(Table *t, Table *copy) {
  const unsigned elements = luaH_realasize(t);
  if (elements != luaH_realasize(copy) || t->lsizenode != copy->lsizenode) return 0;
  for (unsigned i = 0; i < elements; i++) {
    if (!are_identical(&t->array[i], &copy->array[i])) return 0;
  }
  for (int i = 0; i < sizenode(t); i++) {
    const Node *node = gnode(t, i), *other = gnode(copy, i);
    if (!are_identical(gval(node), gval(other))) return 0;
    /* A rank is given to one key only. */
    if (!isempty(gval(node)) && node->u.rank != other->u.rank) return 0;
  }
  return 1;
}

/* Gives `visit` the address of each object that is younger than the table `oldest`. Some may be garbage. */
void undangle_visit_younger(lua_State *L, Table *oldest, void (*visit)(void *, const void *), void *data) {
  for (GCObject *object = G(L)->allgc; object && object != obj2gco(oldest); object = object->next) {
    visit(data, object);
  }
}
