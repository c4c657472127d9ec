/* All of Lua, and what undangle adds to it, as one translation unit. So the additions can use Lua's
 * private functions, and nothing is exported but the public API, under a prefix. */

#include "lprefix.h"

#include "prefixes.h"

#define LUA_CORE
#define LUA_LIB
#define LUA_COMPAT_5_3
#define ltable_c
#define lvm_c
#include "luaconf.h"

#undef LUAI_FUNC
#undef LUAI_DDEC
#undef LUAI_DDEF
#define LUAI_FUNC static
#define LUAI_DDEC(declaration)
#define LUAI_DDEF static

#if defined(__GNUC__)
/* The patches leave Lua's own traversal and its quicksort unused. */
#pragma GCC diagnostic ignored "-Wunused-function"
#endif

#include "portable.h"

#include "patches.h"

/* clang-format off: each file needs those before it. */
#include "lzio.c"
#include "lctype.c"
#include "lopcodes.c"
#include "lmem.c"
#include "lundump.c"
#include "ldump.c"
#include "lstate.c"
#include "lgc.c"
#include "llex.c"
#include "lcode.c"
#include "lparser.c"
#include "ldebug.c"
#include "lfunc.c"
#include "lobject.c"
#include "ltm.c"
#include "lstring.c"
#include "ltable.c"
#include "ldo.c"
#include "lvm.c"
#include "lapi.c"

#include "lauxlib.c"
#include "lbaselib.c"
#include "ldblib.c"
#include "liolib.c"
#include "lmathlib.c"
#include "loslib.c"
#include "lstrlib.c"
#include "ltablib.c"
#include "lutf8lib.c"

#include "observer.c"
#undef lua_resume
#define lua_resume observed_resume
#undef lua_closethread
#define lua_closethread observed_close
#include "lcorolib.c"

#include "order.c"
#include "shortcuts.c"
#include "sort.c"
#include "tables.c"
#include "functions.c"
#include "threads.c"
#include "layout.c"
/* clang-format on */
