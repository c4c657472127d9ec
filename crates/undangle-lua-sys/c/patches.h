/* What the patches to Lua's sources call. */

#include "lua.h"

/* Who is told of what scripts do. Each function may be null. */
typedef struct undangle_Observer {
  /* A table that was being watched is about to be written, and is watched no longer. */
  void (*on_write)(lua_State *L, const void *table);
  /* Another thread is about to run. */
  void (*on_switch)(lua_State *thread);
  /* Is called with a coroutine that has just ended. */
  lua_CFunction on_end;
  /* The bell has rung. This may set a hook, which then runs before the next instruction. */
  void (*on_bell)(lua_State *L);
} undangle_Observer;

/* The bell is how the embedder gets the attention of a running script. Another thread rings it. A browser has none, so
 * there it is a count of jumps and calls, and rings by itself when that runs out. */
#if defined(__EMSCRIPTEN__)
#define SILENT 2000
#define is_bell_ringing(L) (--G(L)->bell <= 0)
#define silence_bell(L) (G(L)->bell = SILENT)
#elif defined(__GNUC__)
#define SILENT 0
#define is_bell_ringing(L) __atomic_load_n(&G(L)->bell, __ATOMIC_RELAXED)
#define silence_bell(L) __atomic_store_n(&G(L)->bell, SILENT, __ATOMIC_RELAXED)
#else
/* MSVC's volatile accesses are atomic. */
#define SILENT 0
#define is_bell_ringing(L) (G(L)->bell)
#define silence_bell(L) (G(L)->bell = SILENT)
#endif

static void answer_bell(lua_State *L);

#include "lobject.h"

/* The bit of a table's flags that Lua leaves free. */
#define WATCHED (1 << 6)

#define note_write(L, t) (l_unlikely((t)->flags & WATCHED) ? tell_of_write(L, t) : (void)0)
static void tell_of_write(lua_State *L, Table *t);

/* A positive integer is its own rank. Any other key gets the next one above these when it is added. */
#define LAST_INTEGER_RANK ((Rank)LUA_MAXINTEGER)

/* Whether the four registers of a generic `for` are those of `order_begin_loop`. */
#define is_ordered_loop(ra) (ttisinteger(s2v((ra) + 3)) && ttistable(s2v((ra) + 1)))

/* The values of the next steps of one generic `for`, which the embedder has worked out ahead. */
typedef struct undangle_Steps {
  /* The iterator that they stand in for, and its code. It is null while there are none. */
  const void *closure;
  lua_CFunction function;
  /* `width` values for each of `count` steps, of which `*taken` have been taken. */
  const TValue *values;
  size_t width, count, *taken;
} undangle_Steps;

/* Where a userdata's metatable has the functions that are tried before `__index` and `__newindex`. */
enum { SHORTCUT_GET, SHORTCUT_SET, SHORTCUTS };

static inline int take_prepared_step(lua_State *L, StkId ra, int wanted);
static inline int try_shortcut(lua_State *L, int which, const TValue *object, const TValue *key, TValue *value);

/* The collector's work for each value allocated, with the lowest multiplier that can be set. */
#define SLOWEST_PACE 3

static Node *order_new_nodes(lua_State *L, unsigned count);
static void order_free_nodes(lua_State *L, Table *t);
static void order_add(lua_State *L, Table *t, Node *node);
static void order_note_move(Table *t, const Node *from, const Node *to);
static void order_reinsert(lua_State *L, Table *t, const TValue *key, Node *old);
static void order_set_slot(lua_State *L, Table *t, const TValue *slot, const TValue *value);
static int order_next(lua_State *L, Table *t, StkId key);
static void order_begin_loop(lua_State *L, StkId ra);
static int order_continue_loop(lua_State *L, StkId ra, int wanted);

static void stable_sort(lua_State *L, unsigned count);
