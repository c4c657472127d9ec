/* The parts of functions: prototypes, the variables that closures share, and the state of two C closures.
 *
 * Prototypes and variables are pushed like any value. The collector allows that, and a patch gives their types an
 * entry among the metatables. */

static void push_object(lua_State *L, void *object) {
  setgcovalue(L, s2v(L->top.p), (GCObject *)object);
  api_incr_top(L);
}

/* What the compiler has made of one function. */
typedef struct undangle_Prototype {
  const Instruction *code;
  int instructions, children, variables, locals, parameters, is_vararg, line;
} undangle_Prototype;

/* A local, with the instructions that it is in scope for. */
typedef struct undangle_Local {
  const char *name;
  int start, end;
} undangle_Local;

/* A variable from outside a function: a register of the function around it, or one of that one's variables. */
typedef struct undangle_Capture {
  const char *name;
  int is_register, position;
} undangle_Capture;

void undangle_describe_prototype(const Proto *p, undangle_Prototype *description) {
  *description = (undangle_Prototype){
      p->code, p->sizecode, p->sizep, p->sizeupvalues, p->sizelocvars, p->numparams, p->is_vararg, p->linedefined,
  };
}

void undangle_describe_local(const Proto *p, int position, undangle_Local *local) {
  const LocVar *it = &p->locvars[position];
  *local = (undangle_Local){getstr(it->varname), it->startpc, it->endpc};
}

void undangle_describe_capture(const Proto *p, int position, undangle_Capture *capture) {
  const Upvaldesc *it = &p->upvalues[position];
  *capture = (undangle_Capture){getstr(it->name), it->instack, it->idx};
}

int undangle_line_of(const Proto *p, int instruction) { return luaG_getfuncline(p, instruction); }

Proto *undangle_child_prototype(const Proto *p, int position) { return p->p[position]; }

const TValue *undangle_constant(const Proto *p, int position) { return &p->k[position]; }

Proto *undangle_prototype_of(const LClosure *closure) { return closure->p; }

/* Pushes a closure whose variables are new, and nil. */
void undangle_push_closure(lua_State *L, Proto *p) {
  LClosure *closure = luaF_newLclosure(L, p->sizeupvalues);
  closure->p = p;
  push_object(L, closure);
  luaF_initupvals(L, closure);
}

/* One of a closure's variables; null past the last. */
UpVal *undangle_variable_of(const LClosure *closure, int position) {
  return position < closure->nupvalues ? closure->upvals[position] : NULL;
}

void undangle_bind_variable(lua_State *L, LClosure *closure, int position, UpVal *variable) {
  closure->upvals[position] = variable;
  luaC_objbarrier(L, closure, variable);
}

/* Pushes a variable that is nil, and is no function's local. */
void undangle_push_variable(lua_State *L) {
  GCObject *object = luaC_newobj(L, LUA_VUPVAL, sizeof(UpVal));
  UpVal *variable = gco2upv(object);
  variable->v.p = &variable->u.value;
  setnilvalue(variable->v.p);
  push_object(L, variable);
}

TValue *undangle_value_of(const UpVal *variable) { return variable->v.p; }

/* Whether a variable is still the local of a function in progress. */
int undangle_is_open(const UpVal *variable) { return upisopen(variable); }

void undangle_set_variable(lua_State *L, UpVal *variable, int value) {
  setobj(L, variable->v.p, index2value(L, value));
  luaC_barrier(L, variable, variable->v.p);
}

static int is_closure_of(const TValue *value, lua_CFunction function) {
  return ttisCclosure(value) && clCvalue(value)->f == function;
}

/* Whether the value at an index has come from `coroutine.wrap`. Its upvalue is the coroutine. */
int undangle_is_wrapped(lua_State *L, int index) { return is_closure_of(index2value(L, index), luaB_auxwrap); }

/* Replaces the coroutine on top with what `coroutine.wrap` makes of it. */
void undangle_wrap(lua_State *L) { lua_pushcclosure(L, luaB_auxwrap, 1); }

static GMatchState *state_of_gmatch(const TValue *value) {
  return is_closure_of(value, gmatch_aux) ? (GMatchState *)getudatamem(uvalue(&clCvalue(value)->upvalue[2])) : NULL;
}

/* Says how far an iterator from `string.gmatch` has come, or returns 0 for any other value. Its first two upvalues
 * are the text and the pattern. */
int undangle_get_gmatch(lua_State *L, int index, size_t *position, int *has_matched) {
  const GMatchState *state = state_of_gmatch(index2value(L, index));
  if (!state) return 0;
  *position = (size_t)(state->src - state->ms.src_init);
  *has_matched = state->lastmatch != NULL;
  return 1;
}

/* Moves such an iterator, at most to just past the end of its text. */
void undangle_set_gmatch(lua_State *L, int index, size_t position, int has_matched) {
  GMatchState *state = state_of_gmatch(index2value(L, index));
  if (!state) return;
  const size_t past_end = (size_t)(state->ms.src_end - state->ms.src_init) + 1;
  state->src = state->ms.src_init + (position < past_end ? position : past_end);
  state->lastmatch = has_matched ? state->src : NULL;
}

/* Replaces the two strings on top with an iterator over the first, for the pattern that is the second. */
void undangle_new_gmatch(lua_State *L) {
  size_t text_length, pattern_length;
  const char *text = lua_tolstring(L, -2, &text_length), *pattern = lua_tolstring(L, -1, &pattern_length);
  GMatchState *state = (GMatchState *)lua_newuserdatauv(L, sizeof(GMatchState), 0);
  prepstate(&state->ms, L, text, text_length, pattern, pattern_length);
  state->src = text;
  state->p = pattern;
  state->lastmatch = NULL;
  lua_pushcclosure(L, gmatch_aux, 3);
}
