#![no_main]

undangle_fuzz::fuzz!(undangle_fuzz::lua_api::TARGET);
