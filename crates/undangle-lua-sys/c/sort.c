/* A stable `table.sort`: a merge sort of the elements' positions, after which the list is rearranged. So an error in
 * a comparison leaves the list as it was. */

/* Where the sort keeps its values on the stack. */
enum { SORTED_LIST = 1, COMPARISON = 2, ELEMENTS = 3 };

typedef struct Sort {
  lua_State *L;
  Table *copy; /* The elements of a long list. Those of a short one are on the stack. */
  int has_comparison;
  int is_ever_false;
} Sort;

static const TValue *element_at(const Sort *sort, unsigned position) {
  return sort->copy ? &sort->copy->array[position] : s2v(sort->L->ci->func.p + ELEMENTS + position);
}

/* Whether the element at position `a` must come before the one at `b`. */
static int comes_before(Sort *sort, unsigned a, unsigned b) {
  lua_State *L = sort->L;
  if (!sort->has_comparison) return luaV_lessthan(L, element_at(sort, a), element_at(sort, b));
  StkId call = L->top.p;
  setobjs2s(L, call, L->ci->func.p + COMPARISON);
  setobj2s(L, call + 1, element_at(sort, a));
  setobj2s(L, call + 2, element_at(sort, b));
  L->top.p = call + 3;
  luaD_callnoyield(L, call, 1);
  const int is_false = l_isfalse(s2v(L->top.p - 1));
  L->top.p--;
  sort->is_ever_false |= is_false;
  return !is_false;
}

/* Sorts `count` positions, with `spare` for half as many. */
static void merge_sort(Sort *sort, unsigned *positions, unsigned count, unsigned *spare) {
  if (count < 2) return;
  const unsigned half = count / 2;
  merge_sort(sort, positions, half, spare);
  merge_sort(sort, positions + half, count - half, spare);

  memcpy(spare, positions, half * sizeof(unsigned));
  unsigned left = 0, right = half, done = 0;
  while (left < half && right < count) {
    positions[done++] = comes_before(sort, positions[right], spare[left]) ? positions[right++] : spare[left++];
  }
  memcpy(positions + done, spare + left, (half - left) * sizeof(unsigned));
}

/* Rearranges a list by swaps alone, which lets a list with metamethods follow its elements. */
static void swap_into_place(lua_State *L, unsigned *positions, unsigned count) {
  for (unsigned start = 0; start < count; start++) {
    unsigned place = start;
    while (positions[place] != start) {
      const unsigned source = positions[place];
      lua_geti(L, SORTED_LIST, place + 1);
      lua_geti(L, SORTED_LIST, source + 1);
      lua_seti(L, SORTED_LIST, place + 1);
      lua_seti(L, SORTED_LIST, source + 1);
      positions[place] = place;
      place = source;
    }
    positions[place] = place;
  }
}

static void stable_sort(lua_State *L, unsigned count) {
  enum { SHORT_LIST = 64 };
  Sort sort = {L, NULL, !lua_isnil(L, COMPARISON), 0};
  unsigned few[SHORT_LIST + SHORT_LIST / 2], *positions = few;
  if (count <= SHORT_LIST) {
    luaL_checkstack(L, (int)count + LUA_MINSTACK, NULL);
  } else {
    lua_createtable(L, (int)count, 0);
    sort.copy = hvalue(s2v(L->top.p - 1));
    positions = (unsigned *)lua_newuserdatauv(L, ((size_t)count + count / 2) * sizeof(unsigned), 0);
  }
  for (unsigned i = 0; i < count; i++) {
    positions[i] = i;
    lua_geti(L, SORTED_LIST, i + 1);
    if (sort.copy) lua_rawseti(L, ELEMENTS, i + 1);
  }

  merge_sort(&sort, positions, count, positions + count);
  /* Lua's own sort refuses a comparison that holds for everything, from four elements on. */
  if (sort.has_comparison && count > 3 && !sort.is_ever_false && comes_before(&sort, 0, 0)) {
    luaL_error(L, "invalid order function for sorting");
  }

  if (lua_getmetatable(L, SORTED_LIST)) {
    swap_into_place(L, positions, count);
    return;
  }
  for (unsigned i = 0; i < count; i++) {
    setobj2s(L, L->top.p, element_at(&sort, positions[i]));
    L->top.p++;
    lua_seti(L, SORTED_LIST, i + 1);
  }
}
