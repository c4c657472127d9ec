//! What it costs that tables keep their order and that sorting is stable, against stock Lua.

use mlua::Lua;

use super::lua::{on_mlua, ours};
use crate::harness::{Contender, Role};

/// Tables of 100 named keys, `N` keys in all.
const TABLES: &str = "
    local tables, sum, turn = {}, 0, 0
    for i = 1, N // 100 do
      tables[i] = {}
      for key = 1, 100 do tables[i]['key' .. key] = key end
    end
    function checksum() return sum end";

fn against_stock_lua(n: usize, source: &str) -> Vec<Contender> {
    vec![
        ours("undangle", Role::Ours, n, source),
        on_mlua("stock Lua", Role::Peer, n, Lua::new(), source),
    ]
}

/// Each table loses a key and gets it back before each loop.
pub fn pairs(n: usize) -> Vec<Contender> {
    let round = "
        function round()
          turn = turn % 100 + 1
          local moved = 'key' .. turn
          for _, t in ipairs(tables) do
            t[moved] = nil
            t[moved] = turn
            for _, value in pairs(t) do sum = sum + value end
          end
        end";
    against_stock_lua(n, &[TABLES, round].concat())
}

pub fn next(n: usize) -> Vec<Contender> {
    let round = "
        function round()
          for _, t in ipairs(tables) do
            local key, value = next(t)
            while key do sum, key, value = sum + value, next(t, key) end
          end
        end";
    against_stock_lua(n, &[TABLES, round].concat())
}

/// Records are sorted by a field, from the same shuffled order in each round.
pub fn sort(n: usize) -> Vec<Contender> {
    let source = "
        local shuffled, sorted = {}, nil
        for i = 1, N do shuffled[i] = { rank = i * 7919 % 10007 } end
        function round()
          sorted = table.move(shuffled, 1, N, 1, {})
          table.sort(sorted, function(a, b) return a.rank < b.rank end)
        end
        function checksum() return sorted[N // 3].rank end";
    against_stock_lua(n, source)
}
