/* Reading, building and copying coroutines that are not running. A slot is a position in a coroutine's stack. */

enum { FRAME_LUA, FRAME_PCALL, FRAME_XPCALL, FRAME_YIELD, FRAME_OTHER };

/* One call in progress. */
typedef struct undangle_Frame {
  int kind;
  int function;    /* Its slot. The registers follow it, and the extra arguments come just before. */
  int instruction; /* The one that has made the next call. */
  int varargs;
  int is_tail_call;
} undangle_Frame;

static int slot_of(const lua_State *thread, StkId place) { return (int)(place - thread->stack.p); }

static int kind_of_frame(const lua_State *thread, const CallInfo *ci) {
  if (isLua(ci)) return FRAME_LUA;
  if (ci == thread->ci) return ci->u.c.k == NULL ? FRAME_YIELD : FRAME_OTHER;
  /* With a status, it is closing variables after an error. */
  if (ci->u.c.k != finishpcall || !(ci->callstatus & CIST_YPCALL) || getcistrecst(ci) != LUA_OK) return FRAME_OTHER;
  return ci->u.c.ctx == 0 ? FRAME_PCALL : FRAME_XPCALL;
}

/* Describes the call after `ci`, or with null the outermost, and returns it. After the innermost it returns null. */
const CallInfo *undangle_next_frame(const lua_State *thread, const CallInfo *ci, undangle_Frame *frame) {
  if (!ci) ci = &thread->base_ci;
  if (ci == thread->ci) return NULL;
  ci = ci->next;
  *frame = (undangle_Frame){.kind = kind_of_frame(thread, ci), .function = slot_of(thread, ci->func.p)};
  if (isLua(ci)) {
    const Proto *p = ci_func(ci)->p;
    frame->instruction = pcRel(ci->u.l.savedpc, p);
    frame->varargs = p->is_vararg ? ci->u.l.nextraargs : 0;
    frame->is_tail_call = (ci->callstatus & CIST_TAIL) != 0;
  }
  return ci;
}

/* How many slots are in use. */
int undangle_slot_count(const lua_State *thread) { return slot_of(thread, thread->top.p); }

TValue *undangle_slot(const lua_State *thread, int slot) { return s2v(thread->stack.p + slot); }

/* The slot of the variable to be closed before the one in `slot`, or with 0 of the last; 0 if there is none. */
int undangle_previous_to_close(const lua_State *thread, int slot) {
  StkId place = thread->tbclist.p;
  if (slot > 0) {
    place = thread->stack.p + slot;
    place -= place->tbclist.delta;
    while (place > thread->stack.p && place->tbclist.delta == 0) place -= USHRT_MAX;
  }
  return slot_of(thread, place);
}

/* The open variable after `variable`, or with null the first, from the highest slot down. */
UpVal *undangle_next_open(const lua_State *thread, const UpVal *variable, int *slot) {
  UpVal *next = variable ? variable->u.open.next : thread->openupval;
  if (next) *slot = slot_of(thread, uplevel(next));
  return next;
}

/* Makes a closed variable the one in a slot, above all that are open. The slot keeps its value. */
void undangle_open_variable(lua_State *thread, UpVal *variable, int slot) {
  variable->v.p = s2v(thread->stack.p + slot);
  variable->u.open.next = thread->openupval;
  variable->u.open.previous = &thread->openupval;
  if (thread->openupval) thread->openupval->u.open.previous = &variable->u.open.next;
  thread->openupval = variable;
  /* The collector keeps open variables gray, and looks at their values again through this list. */
  if (isblack(variable)) set2gray(variable);
  /* In the generational mode, a coroutine must last as long as its open variables. */
  if (G(thread)->gckind == KGC_GEN && !isold(thread)) {
    if (iswhite(thread)) reallymarkobject(G(thread), obj2gco(thread));
    setage(thread, G_OLD0);
  }
  if (!isintwups(thread)) {
    thread->twups = G(thread)->twups;
    G(thread)->twups = thread;
  }
}

/* Has the value in a slot closed when its scope ends, before those that have been marked so far. */
void undangle_mark_to_close(lua_State *thread, int slot) {
  StkId place = thread->stack.p + slot;
  while (place - thread->tbclist.p > USHRT_MAX) {
    thread->tbclist.p += USHRT_MAX;
    thread->tbclist.p->tbclist.delta = 0;
  }
  place->tbclist.delta = (unsigned short)(place - thread->tbclist.p);
  thread->tbclist.p = place;
}

/* Makes a coroutine one that has finished, and runs no `__close`. Its variables keep their values. */
void undangle_discard_frames(lua_State *thread) {
  luaF_closeupval(thread, thread->stack.p);
  thread->ci = &thread->base_ci;
  thread->tbclist.p = thread->stack.p;
  thread->top.p = thread->stack.p + 1;
  thread->base_ci.top.p = thread->top.p + LUA_MINSTACK;
  thread->errfunc = 0;
  thread->status = LUA_OK;
}

static CallInfo *enter_frame(lua_State *thread) {
  return thread->ci = thread->ci->next ? thread->ci->next : luaE_extendCI(thread, 1);
}

/* The instruction by which a Lua function has made its call. */
static Instruction last_instruction(const CallInfo *ci) { return ci->u.l.savedpc[-1]; }

static int results_wanted_by(const CallInfo *caller) {
  if (!isLua(caller)) return LUA_MULTRET;
  const Instruction call = last_instruction(caller);
  if (GET_OPCODE(call) == OP_TAILCALL) return LUA_MULTRET;
  return GETARG_C(call) - (GET_OPCODE(call) == OP_CALL);
}

/* Adds a call, whose slots are the last in use and have been filled as Lua would have. */
void undangle_add_frame(lua_State *thread, const undangle_Frame *frame) {
  const CallInfo *caller = thread->ci;
  const int results = results_wanted_by(caller);
  const int is_from_c = !isLua(caller) || GET_OPCODE(last_instruction(caller)) == OP_TFORCALL;
  CallInfo *ci = enter_frame(thread);
  ci->func.p = thread->stack.p + frame->function;
  ci->nresults = (short)results;

  if (frame->kind == FRAME_LUA) {
    const Proto *p = ci_func(ci)->p;
    ci->top.p = ci->func.p + 1 + p->maxstacksize;
    ci->callstatus = (is_from_c ? CIST_FRESH : 0) | (frame->is_tail_call ? CIST_TAIL : 0);
    ci->u.l.savedpc = p->code + frame->instruction + 1;
    ci->u.l.nextraargs = frame->varargs;
    ci->u.l.trap = 0;
    return;
  }
  ci->top.p = thread->top.p + LUA_MINSTACK;
  if (frame->kind == FRAME_YIELD) {
    setfvalue(s2v(ci->func.p), luaB_yield);
    ci->callstatus = CIST_C;
    ci->u.c.k = NULL;
    ci->u2.nyield = 0;
    thread->status = LUA_YIELD;
    return;
  }
  const int has_handler = frame->kind == FRAME_XPCALL;
  setfvalue(s2v(ci->func.p), has_handler ? luaB_xpcall : luaB_pcall);
  ci->callstatus = CIST_C | CIST_YPCALL | CIST_OAH;
  ci->u.c.k = finishpcall;
  ci->u.c.ctx = has_handler ? 2 : 0;
  ci->u.c.old_errfunc = thread->errfunc;
  ci->u2.funcidx = (int)savestack(thread, thread->top.p);
  thread->errfunc = has_handler ? savestack(thread, ci->func.p + 2) : 0;
}

/* Moves the value on top of `L` to the next slot of a coroutine, and leaves room for a frame above it. It returns
 * 0 if the stack would be too large. */
int undangle_add_slot(lua_State *thread, lua_State *L) {
  enum { LARGEST_FRAME = 256 + LUA_MINSTACK };
  L->top.p--;
  const TValue value = *s2v(L->top.p);
  if (thread->stack_last.p - thread->top.p <= LARGEST_FRAME) {
    if (undangle_slot_count(thread) > LUAI_MAXSTACK - 2 * LARGEST_FRAME) return 0;
    if (!luaD_growstack(thread, LARGEST_FRAME + 1, 0)) return 0;
  }
  setobj2s(thread, thread->top.p, &value);
  thread->top.p++;
  return 1;
}

/* Makes a coroutine without calls one that has failed, with the error in its last slot. */
void undangle_mark_failed(lua_State *thread) {
  thread->status = LUA_ERRRUN;
  thread->base_ci.top.p = thread->top.p + LUA_MINSTACK;
}

/* Gives a coroutine the calls and the slots of another, but none of its open variables. */
void undangle_assign_thread(lua_State *to, lua_State *from) {
  undangle_discard_frames(to);
  if (stacksize(to) < stacksize(from)) luaD_reallocstack(to, stacksize(from), 1);
  memcpy(to->stack.p, from->stack.p, undangle_slot_count(from) * sizeof(StackValue));
  to->top.p = to->stack.p + slot_of(from, from->top.p);
  to->tbclist.p = to->stack.p + slot_of(from, from->tbclist.p);
  to->base_ci.top.p = to->stack.p + slot_of(from, from->base_ci.top.p);
  to->errfunc = from->errfunc;
  to->status = from->status;
  for (const CallInfo *source = &from->base_ci; source != from->ci;) {
    source = source->next;
    CallInfo *ci = enter_frame(to);
    ci->func.p = to->stack.p + slot_of(from, source->func.p);
    ci->top.p = to->stack.p + slot_of(from, source->top.p);
    ci->u = source->u;
    ci->u2 = source->u2;
    ci->nresults = source->nresults;
    ci->callstatus = source->callstatus;
  }
}
