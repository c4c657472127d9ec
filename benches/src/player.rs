//! What a frame of the player costs, apart from showing it.

use std::error::Error;
use std::fmt::Write;

use undangle::World;
use undangle_player::{Game, Input};

use crate::harness::timed;

/// The starter's level at twice its size, in a picture of 800 by 600, with `N` sprites that walk.
const GAME: &str = r#"
    local graphics = undangle.graphics
    local sheet, quad = graphics.newImage("sprites.png"), graphics.newQuad(32, 0, 16, 16)
    world:open_map("glade.tmx")
    world:component("Body", { x = 0.0, y = 0.0 })
    for _ = 1, N do world:spawn { Body = { x = math.random(400), y = math.random(300) } } end

    function undangle.update(dt)
      for _, body in world:each("Body") do body.x = (body.x + 30 * dt) % 400 end
    end

    function undangle.draw()
      if not is_shown then return end
      graphics.scale(2)
      graphics.drawLevel("glade")
      for _, body in world:each("Body") do graphics.draw(sheet, quad, body.x, body.y) end
    end"#;

const ROUNDS: usize = 101;

pub fn table(sizes: &[usize]) -> Result<String, Box<dyn Error>> {
    let mut table = "| Sprites | A tick | A frame | An empty frame | A save for rewinding | Going back to one | Its size |\n\
        |--:|--:|--:|--:|--:|--:|--:|\n"
        .to_owned();
    for &n in sizes {
        let starter = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/undangle-cli/starter");
        let mut game = Game::new(World::new(), starter, &Default::default())?;
        game.scripts.set_global(&game.world, "N", &n)?;
        game.scripts.load_with_listing(
            &mut game.world,
            "main.lua",
            move |path| match path {
                "main.lua" => Ok(GAME.into()),
                _ => std::fs::read(format!("{starter}/{path}")),
            },
            |_| Ok(Vec::new()),
        )?;
        let (mut rounds, mut size) = (Vec::new(), 0);
        for _ in 0..ROUNDS {
            let mut frame = |is_shown: bool| {
                game.scripts.set_global(&game.world, "is_shown", &is_shown).unwrap();
                let tick = timed(1, || game.step(Input::default()).unwrap()).0;
                (tick, timed(1, || game.draw(0.0).map(drop).unwrap()).0)
            };
            let ((tick, full), (_, empty)) = (frame(true), frame(false));
            let (saving, mark) = timed(1, || game.mark().unwrap());
            rounds.push([tick, full, empty, saving, timed(1, || game.go_back(&mark).unwrap()).0]);
            size = mark.size();
        }
        write!(table, "| {n} |")?;
        for column in 0..5 {
            rounds.sort_by(|a, b| a[column].total_cmp(&b[column]));
            write!(table, " {:.2} ms |", rounds[ROUNDS / 2][column] / 1e6)?;
        }
        writeln!(table, " {} KB |", size / 1000)?;
    }
    Ok(table)
}
