/* One order for the keys of a table: positive integers ascending, then the others as they were added.
 *
 * Each node has a rank, and a traversal goes from one rank to the next higher. A few nodes are simply
 * searched for that. More get an index at their first traversal, which lasts until they are rehashed. */

/* The most nodes that have no index. */
#define FEW_NODES 8u

#define NO_LIMIT (~(Rank)0)

/* One key in an index. It is left there when the key is removed. */
typedef struct Entry {
  Rank rank;
  unsigned node;
} Entry;

/* Entries in ascending order, followed by those that have come out of turn. Only integers do that. */
typedef struct Run {
  Entry *entries;
  unsigned first; /* The sorted entries before this one are of removed keys. */
  unsigned sorted, count, capacity;
  unsigned hint;       /* The entry that was found last. */
  Rank least_unsorted; /* No entry out of turn has a lower rank. */
  size_t searched;     /* How many entries out of turn have been looked at since the last merge. */
} Run;

typedef struct Index {
  Run integers, others;
  Entry entries[];
} Index;

/* A vector of many nodes has one more at its end, which holds the address of the index. */
static size_t nodes_to_allocate(unsigned count) { return (size_t)count + (count > FEW_NODES); }

static Index *index_of(const Table *t) {
  return (unsigned)sizenode(t) > FEW_NODES ? (Index *)keyval(gnode(t, sizenode(t))).p : NULL;
}

static size_t index_size(size_t capacity) { return sizeof(Index) + capacity * sizeof(Entry); }

static void drop_index(lua_State *L, Table *t) {
  Index *index = index_of(t);
  if (index) {
    luaM_freemem(L, index, index_size((size_t)index->integers.capacity + index->others.capacity));
    keyval(gnode(t, sizenode(t))).p = NULL;
  }
}

static Node *order_new_nodes(lua_State *L, unsigned count) {
  Node *nodes = luaM_newvector(L, nodes_to_allocate(count), Node);
  if (count > FEW_NODES) keyval(&nodes[count]).p = NULL;
  return nodes;
}

static void order_free_nodes(lua_State *L, Table *t) {
  drop_index(L, t);
  luaM_freearray(L, t->node, nodes_to_allocate(sizenode(t)));
}

/* Sorts by radix, with `spare` for as many entries. Ranks are mostly close together, and then one pass will do. */
static void sort_entries(Entry *entries, unsigned count, Entry *spare) {
  enum { MOST_BITS = 11 };
  if (count < 2) return;
  Rank least = NO_LIMIT, most = 0;
  for (unsigned i = 0; i < count; i++) {
    if (entries[i].rank < least) least = entries[i].rank;
    if (entries[i].rank > most) most = entries[i].rank;
  }
  const int wanted_bits = luaO_ceillog2(count) + 1;
  const int bits = wanted_bits < MOST_BITS ? wanted_bits : MOST_BITS;
  const unsigned mask = (1u << bits) - 1;

  Entry *from = entries, *to = spare;
  for (int shift = 0; shift < 64 && (most - least) >> shift != 0; shift += bits) {
    unsigned starts[(1 << MOST_BITS) + 1];
    memset(starts, 0, (mask + 2) * sizeof(unsigned));
    for (unsigned i = 0; i < count; i++) starts[((from[i].rank - least) >> shift & mask) + 1]++;
    for (unsigned digit = 0; digit < mask; digit++) starts[digit + 1] += starts[digit];
    for (unsigned i = 0; i < count; i++) to[starts[(from[i].rank - least) >> shift & mask]++] = from[i];
    Entry *const sorted = to;
    to = from;
    from = sorted;
  }
  if (from != entries) memcpy(entries, from, count * sizeof(Entry));
}

static Run *run_of(Index *index, Rank rank) {
  return rank <= LAST_INTEGER_RANK ? &index->integers : &index->others;
}

/* Each run has room for as many entries again, to sort in and to grow into. */
static Index *build_index(lua_State *L, Table *t) {
  enum { SLACK = 8 };
  const unsigned size = sizenode(t);
  unsigned integers = SLACK, others = SLACK;
  for (unsigned i = 0; i < size; i++) {
    if (isempty(gval(gnode(t, i)))) continue;
    *(gnode(t, i)->u.rank <= LAST_INTEGER_RANK ? &integers : &others) += 2;
  }
  Index *index = (Index *)luaM_malloc_(L, index_size((size_t)integers + others), 0);
  index->integers = (Run){.entries = index->entries, .capacity = integers};
  index->others = (Run){.entries = index->entries + integers, .capacity = others};
  for (unsigned i = 0; i < size; i++) {
    if (isempty(gval(gnode(t, i)))) continue;
    Run *run = run_of(index, gnode(t, i)->u.rank);
    run->entries[run->count++] = (Entry){gnode(t, i)->u.rank, i};
  }
  Run *const runs[] = {&index->integers, &index->others};
  for (int i = 0; i < 2; i++) {
    sort_entries(runs[i]->entries, runs[i]->count, runs[i]->entries + runs[i]->count);
    runs[i]->sorted = runs[i]->count;
  }
  keyval(gnode(t, size)).p = index;
  return index;
}

/* Gives a key that has just been added its rank. It cannot fail: an index that is full is dropped. */
static void order_add(lua_State *L, Table *t, Node *node) {
  const Rank rank = keyisinteger(node) && keyival(node) > 0 ? (Rank)keyival(node) : ++G(L)->lastrank;
  node->u.rank = rank;
  Index *index = index_of(t);
  if (!index) return;

  Run *run = run_of(index, rank);
  const unsigned unsorted = run->count - run->sorted;
  /* A merge needs room for a copy of the entries out of turn. */
  if (run->count + unsorted + 2 > run->capacity) {
    drop_index(L, t);
    return;
  }
  if (unsorted == 0 && (run->first == run->count || run->entries[run->count - 1].rank < rank)) {
    run->sorted++;
  } else if (unsorted == 0 || rank < run->least_unsorted) {
    run->least_unsorted = rank;
  }
  run->entries[run->count++] = (Entry){rank, (unsigned)(node - t->node)};
}

/* The position of the first sorted entry above `rank`. */
static unsigned position_after(const Run *run, Rank rank) {
  unsigned low = run->first, high = run->sorted;
  if (low == high || run->entries[low].rank > rank) return low;
  if (run->hint >= low && run->hint < high && run->entries[run->hint].rank == rank &&
      (run->hint + 1 == high || run->entries[run->hint + 1].rank > rank)) {
    return run->hint + 1;
  }
  while (low < high) {
    const unsigned middle = low + (high - low) / 2;
    if (run->entries[middle].rank <= rank) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/* Follows a key to another node. An integer needs no following, since its rank says how to look it up. */
static void order_note_move(Table *t, const Node *from, const Node *to) {
  Index *index = index_of(t);
  if (index && from->u.rank > LAST_INTEGER_RANK) {
    index->others.entries[position_after(&index->others, from->u.rank) - 1].node = (unsigned)(to - t->node);
  }
}

/* Adds the key of an old node during a rehash, with the rank that it had. */
static void order_reinsert(lua_State *L, Table *t, const TValue *key, Node *old) {
  const Rank last = G(L)->lastrank;
  G(L)->lastrank = old->u.rank - 1;
  luaH_set(L, t, key, gval(old));
  G(L)->lastrank = last;
}

/* Writes to a slot that has its key already. If the key had been removed, it counts as added anew. */
static void order_set_slot(lua_State *L, Table *t, const TValue *slot, const TValue *value) {
  const size_t offset = (size_t)slot - (size_t)t->node;
  if (offset < sizenode(t) * sizeof(Node) && isempty(slot) && !ttisnil(value)) {
    order_add(L, t, nodefromval(slot));
  }
  setobj2t(L, cast(TValue *, slot), value);
}

/* The node of an entry, unless its key has been removed. */
static Node *node_of(Table *t, Entry entry) {
  Node *node = gnode(t, entry.node);
  if (!isempty(gval(node)) && node->u.rank == entry.rank) return node;
  if (entry.rank > LAST_INTEGER_RANK) return NULL;
  const TValue *slot = luaH_getint(t, (lua_Integer)entry.rank);
  return isempty(slot) ? NULL : nodefromval(slot);
}

/* Puts the entries that have come out of turn among the others. */
static void merge_unsorted(Run *run) {
  unsigned left = run->sorted, right = run->count - run->sorted;
  Entry *const spare = run->entries + run->count;
  sort_entries(run->entries + left, right, spare);
  memcpy(spare, run->entries + left, right * sizeof(Entry));
  while (right > 0) {
    Entry *const place = &run->entries[left + right - 1];
    const int is_left = left > run->first && run->entries[left - 1].rank > spare[right - 1].rank;
    *place = is_left ? run->entries[--left] : spare[--right];
  }
  run->sorted = run->count;
  run->searched = 0;
}

/* The node of a run with the lowest rank above `after`. Entries out of turn are searched one by one, until
 * that has cost as much as a merge. */
static Node *next_in_run(Table *t, Run *run, Rank after) {
  if (run->searched > run->count - run->first) merge_unsorted(run);

  Node *best = NULL;
  for (unsigned i = position_after(run, after); i < run->sorted; i++) {
    best = node_of(t, run->entries[i]);
    if (best) {
      run->hint = i;
      break;
    }
    if (i == run->first) run->first++;
  }
  if (run->sorted == run->count || (best && best->u.rank <= run->least_unsorted)) return best;

  for (unsigned i = run->count; i-- > run->sorted;) {
    const Entry entry = run->entries[i];
    run->searched++;
    if (entry.rank <= after || (best && best->u.rank <= entry.rank)) continue;
    Node *node = node_of(t, entry);
    if (node) best = node;
    if (node && entry.rank == run->least_unsorted) break;
  }
  return best;
}

/* The node with the lowest rank above `after`. */
static Node *next_node(lua_State *L, Table *t, Rank after) {
  if ((unsigned)sizenode(t) <= FEW_NODES) {
    Node *best = NULL;
    /* Distances wrap around, so ranks up to `after` are the farthest. */
    Rank nearest = NO_LIMIT - after;
    for (Node *node = t->node, *end = node + sizenode(t); node < end; node++) {
      const Rank distance = isempty(gval(node)) ? NO_LIMIT : node->u.rank - after - 1;
      best = distance < nearest ? node : best;
      nearest = distance < nearest ? distance : nearest;
    }
    return best;
  }
  Index *index = index_of(t);
  if (!index) index = build_index(L, t);
  Node *integer = after < LAST_INTEGER_RANK ? next_in_run(t, &index->integers, after) : NULL;
  return integer ? integer : next_in_run(t, &index->others, after);
}

/* Puts the entry after `*rank` at `key` and the slot above it, and moves `*rank` on to it. It returns 0 if there
 * is none up to `limit`. */
l_sinline int order_step(lua_State *L, Table *t, Rank *rank, Rank limit, StkId key) {
  if (*rank < LAST_INTEGER_RANK) {
    const unsigned size = luaH_realasize(t);
    for (Rank i = *rank; i < size; i++) {
      if (isempty(&t->array[i])) continue;
      *rank = i + 1;
      setivalue(s2v(key), (lua_Integer)*rank);
      setobj2s(L, key + 1, &t->array[i]);
      return 1;
    }
  }
  const Node *node = next_node(L, t, *rank);
  if (!node || node->u.rank > limit) return 0;
  *rank = node->u.rank;
  getnodekey(L, s2v(key), node);
  setobj2s(L, key + 1, gval(node));
  return 1;
}

/* The rank of a key, which may have been removed since the last rehash; 0 if it is unknown. */
static Rank rank_of(Table *t, const TValue *key) {
  if (ttisinteger(key) && ivalue(key) > 0) return (Rank)ivalue(key);
  if (ttisnil(key)) return 0;
  /* A key that has come back may also have a dead node, with its old rank. */
  const TValue *slot = ttisshrstring(key) ? luaH_getshortstr(t, tsvalue(key)) : getgeneric(t, key, 0);
  if (isabstkey(slot)) slot = getgeneric(t, key, 1);
  return isabstkey(slot) ? 0 : nodefromval(slot)->u.rank;
}

static int order_next(lua_State *L, Table *t, StkId key) {
  Rank rank = rank_of(t, s2v(key));
  if (l_unlikely(rank == 0 && !ttisnil(s2v(key)))) luaG_runerror(L, "invalid key to 'next'");
  return order_step(L, t, &rank, NO_LIMIT, key);
}

/* Has a generic `for` over `next` run without calls. Its third register becomes the rank that it has reached, and
 * its fourth the last rank that it is to visit. So it holds its place whatever happens to the table. */
static void order_begin_loop(lua_State *L, StkId ra) {
  const int is_next = ttislcf(s2v(ra)) && fvalue(s2v(ra)) == luaB_next;
  if (!is_next || !ttistable(s2v(ra + 1)) || !ttisnil(s2v(ra + 3))) return;
  const Rank rank = rank_of(hvalue(s2v(ra + 1)), s2v(ra + 2));
  if (rank == 0 && !ttisnil(s2v(ra + 2))) return;
  setivalue(s2v(ra + 2), l_castU2S(rank));
  setivalue(s2v(ra + 3), l_castU2S(G(L)->lastrank));
}

/* Gives such a loop its next `wanted` values, or returns 0 if it has ended. */
static int order_continue_loop(lua_State *L, StkId ra, int wanted) {
  Rank rank = ttisinteger(s2v(ra + 2)) ? l_castS2U(ivalue(s2v(ra + 2))) : 0;
  if (!order_step(L, hvalue(s2v(ra + 1)), &rank, l_castS2U(ivalue(s2v(ra + 3))), ra + 4)) return 0;
  setivalue(s2v(ra + 2), l_castU2S(rank));
  for (int i = 2; i < wanted; i++) setnilvalue(s2v(ra + 4 + i));
  return 1;
}
