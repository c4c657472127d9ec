std = "lua54"
max_line_length = 120
exclude_files = { "target", "benches", "fuzz/target", ".ci/editor" }
globals = { "world", "storage", "undangle" }

files["crates/undangle-lua/definitions"] = { unused = false, unused_args = false }
files["crates/undangle-lua/tests"] = { globals = { "same", "raises", "famine" } }
files["fuzz/src/lua_api"] = { allow_defined_top = true, ignore = { "131" }, read_globals = { "host" } }
-- It extends `string`, and waits with a value pending, so that its saves have those too.
files["fuzz/src/script_save"] = { globals = { "score", "string" }, ignore = { "531" } }
files["examples/tactics/game"] = { read_globals = { "battle" } }
