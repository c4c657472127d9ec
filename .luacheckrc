std = "lua54"
max_line_length = 120
exclude_files = { "target", "benches", ".ci/editor" }
globals = { "world", "storage" }

files["crates/undangle-lua/definitions"] = { unused = false, unused_args = false }
files["crates/undangle-lua/tests"] = { globals = { "same", "raises" } }
files["examples/tactics/game"] = { read_globals = { "battle" } }
