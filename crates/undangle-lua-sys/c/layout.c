/* Where Lua keeps the fields that Rust reads directly, for it to check its own structures against. */

const size_t undangle_layout[] = {
    sizeof(StackValue),
    offsetof(lua_State, allowhook),
    offsetof(lua_State, top),
    offsetof(lua_State, ci),
    offsetof(lua_State, stack),
    offsetof(CallInfo, u.l.savedpc),
    offsetof(CallInfo, nresults),
    offsetof(TString, shrlen),
    offsetof(TString, hash),
    offsetof(TString, contents),
    udatamemoffset(0),
    udatamemoffset(1),
    offsetof(CClosure, upvalue),
    offsetof(Table, array),
    offsetof(Table, metatable),
    sizeof(Node),
    offsetof(Node, u.next),
    offsetof(Node, u.key_val),
};
