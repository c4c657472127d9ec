use std::fs;

use undangle::Rng;
use undangle_lua::Scripts;

use crate::*;

#[track_caller]
fn assert_draws(body: &str, expected: &[&str]) {
    let (mut game, _folder) =
        start(&format!("local four = g.newImage('four.png') function undangle.draw() {body} end"));
    assert_eq!(
        sketch(&mut game, expected[0].len() as u32, expected.len() as u32),
        expected,
        "{body}"
    );
}

#[test]
fn shapes_cover_their_pixels() {
    assert_draws("g.setColor(1, 0, 0) g.rectangle('fill', 1, 0, 2, 1)", &[".rr.", "...."]);
    assert_draws(
        "g.setColor{0, 1, 0} g.rectangle('line', 0.5, 0.5, 2, 2)",
        &["ggg.", "g.g.", "ggg."],
    );
    assert_draws("g.setLineWidth(2) g.line(0, 1, 3, 1)", &["www.", "www.", "...."]);
    assert_draws("g.polygon('fill', {0, 0, 3, 0, 0, 3})", &["ww?.", "w?..", "?..."]);
    assert_draws("g.ellipse('fill', 0, 0, 3.5, 20)", &["www?.", "www?."]);
    assert_draws("g.arc('fill', 2, 1, 9, 0, math.pi / 2)", &["....", "..ww"]);
    assert_draws("g.clear(0, 0, 1) g.setColor(1, 0, 0, 0) g.circle('fill', 0, 0, 9)", &["bb"]);
}

#[test]
fn images_are_placed_turned_and_tinted() {
    assert_draws("g.draw(four, 1, 0)", &[".rg.", ".bw."]);
    assert_draws("g.draw(four, 0, 0, 0, 2, 1)", &["rrgg.", "bbww."]);
    assert_draws("g.draw(four, 2, 0, 0, -1, 1)", &["gr.", "wb."]);
    assert_draws("g.draw(four, 1, 1, math.pi / 2, 1, 1, 1, 1)", &["br.", "wg.", "..."]);
    assert_draws("g.draw(four, g.newQuad(1, 0, 1, 2, four), 0, 0, 0, 2, 1)", &["gg.", "ww."]);
    assert_draws("g.setColor(1, 0, 0) g.draw(four)", &["r.", ".r"]);
}

#[test]
fn transforms_nest_and_a_camera_centres() {
    let dot = "g.rectangle('fill', 0, 0, 1, 1)";
    assert_draws(
        &format!("g.push() g.translate(1, 0) g.scale(2) {dot} g.pop()"),
        &[".ww.", ".ww."],
    );
    assert_draws(&format!("g.push() g.translate(2, 0) g.pop() {dot}"), &["w.."]);
    assert_draws(&format!("g.setCamera(10, 7, 2) {dot}"), &["...", "ww.", "ww."]);
    assert_draws(&format!("g.setCamera(9, 9) g.origin() {dot}"), &["w."]);
}

#[test]
fn text_is_as_wide_as_its_font_says_and_wraps() {
    let (mut game, _folder) = start(
        "local font = g.newFont(12); width, height = font:getWidth('HH'), font:getHeight()
         function undangle.draw() g.printf('HH HH', 0, 0, 24, 'right') end",
    );
    let [width, height]: [f64; 2] =
        ["width", "height"].map(|it| game.scripts.global(&game.world, it).unwrap());
    let rows = sketch(&mut game, 40, 30);
    let first = rows.iter().filter_map(|row| row.find(|it| it != '.')).min().unwrap();
    let last = rows.iter().filter_map(|row| row.rfind(|it| it != '.')).max().unwrap();
    assert!((first as f64 - (24.0 - width)).abs() < 2.0 && (21..24).contains(&last), "{rows:#?}");
    assert_eq!(rows[..height as usize], rows[height as usize..][..height as usize]);
}

#[test]
fn settings_from_a_tick_are_saved_and_those_from_a_frame_are_not() {
    let (mut game, folder) = start(
        "function undangle.update() g.setColor(1, 0, 0) g.setBackgroundColor(0, 0, 1) end
         function undangle.draw() g.rectangle('fill', 0, 0, 1, 1) g.setColor(0, 1, 0) end",
    );
    assert_eq!([sketch(&mut game, 2, 1), sketch(&mut game, 2, 1)], [["w."], ["w."]]);
    step(&mut game, 1);
    let mut later = try_start(folder.path()).unwrap();
    later.restore(&game.world.save().unwrap()).unwrap();
    assert_eq!(sketch(&mut later, 2, 1), ["rb"]);
}

#[test]
fn drawing_changes_nothing_whatever_it_does() {
    let main = "
        world:component('Hen', { eggs = 0 })
        world:game_states('Mode', { 'day', 'night' })
        local frames, list, seen, count = 0, { 3, 1, 2 }, world:transient {}, nil
        local timer = world:every(0.1, function() frames = frames + 100 end)
        local clock = coroutine.wrap(function() while true do coroutine.yield() end end)
        local tone = undangle.audio.newSource('tone.wav')
        world:on('drawn', function() frames = frames + 1 end)
        local waiter
        world:task(function() waiter = coroutine.running(); world:wait_for(world, 'drawn') end)
        world:system('watch', function()
          count = world:query('Hen'):changed('Hen'):count() + #world:read_events('drawn') + math.random(99)
        end)
        function undangle.load() hen = world:spawn { Hen = {} } end
        function undangle.draw()
          seen.frames = (seen.frames or 0) + 1
          frames, storage.last, hen.Hen.eggs, shake = frames + 1, {}, hen.Hen.eggs + 1, math.random()
          table.sort(list); clock(); tone:play(); timer:cancel(); require('lazy').uses = 1
          world:emit('drawn'); world:set_game_state('Mode', 'night'); world.time_scale = 2
          world:on('drawn', print); pcall(world.system, world, 'extra', print)
          pcall(coroutine.close, waiter)
          for _, call in ipairs { 'save', 'restore', 'delete_save' } do
            assert(select(2, pcall(world[call], world, 'never')):find('not allowed inside drawing'))
          end
          assert(not pcall(world.quit, world))
          assert(not pcall(world.spawn, world, {}) and not pcall(hen.despawn, hen))
          assert(not pcall(hen.after, hen, 1, print) and not pcall(world.transient, world, list))
        end
        function frames_seen() return seen.frames end";
    let (mut drawn, folder) = start(main);
    fs::write(folder.path().join("lazy.lua"), "return {}").unwrap();
    let mut unseen = try_start(folder.path()).unwrap();
    for tick in 0..20 {
        (0..tick % 3).for_each(|_| _ = drawn.draw(0.5).unwrap());
        assert_eq!(
            drawn.world.checksum().unwrap(),
            unseen.world.checksum().unwrap(),
            "tick {tick}"
        );
        step(&mut drawn, 1);
        step(&mut unseen, 1);
    }
    assert_eq!(drawn.scripts.call::<u32>(&mut drawn.world, "frames_seen", ()).unwrap(), 19);
    assert!(!folder.path().join("saves").exists());
}

#[test]
fn chance_in_a_frame_differs_from_tick_to_tick() {
    let (mut game, _folder) =
        start("function undangle.draw() g.clear(math.random(), math.random(), math.random()) end");
    let first = game.draw(0.0).unwrap().clone();
    assert_eq!(*game.draw(0.0).unwrap(), first);
    step(&mut game, 1);
    assert_ne!(*game.draw(0.0).unwrap(), first);
}

#[test]
fn mistakes_name_their_line_and_their_file() {
    for (line, pieces) in [
        ("g.newImage('nope.png')", &["cannot read the image nope.png"][..]),
        ("g.newImage('tone.wav')", &["cannot read the image tone.wav"]),
        ("g.newImage('../four.png')", &["leads out of the game folder"]),
        ("g.newFont('four.png', 9)", &["cannot read the font four.png"]),
        ("undangle.audio.newSource('four.png')", &["cannot read the sound four.png"]),
        ("g.rectangle('fil', 0, 0, 1, 1)", &["argument 1", "fil"]),
        ("g.circle('fill', 0, nil, 1)", &["argument 3"]),
        ("g.draw('four.png')", &["expected an image"]),
        ("g.line(1, 2, 3)", &["an x and a y"]),
        ("g.pop()", &["no push"]),
        ("while true do g.push() end", &["is a pop missing?"]),
        ("g.drawLevel('nowhere')", &["nowhere"]),
        ("undangle.window.setMode(0, 9999)", &["from 1 to 4096"]),
        ("undangle.keyboard.isDown('spcae')", &[r#"did you mean "space"?"#]),
        ("world:spawn {}", &["may not change during drawing"]),
    ] {
        let (mut game, _folder) = start(&format!("function undangle.draw()\n{line}\nend"));
        assert_fails(game.draw(0.0), &[pieces, &["main.lua:2:"]].concat());
    }
    assert_fails(
        try_start(folder("g.print('early')").path()),
        &["main.lua:1:", "only inside undangle.draw"],
    );
}

#[test]
fn no_number_makes_drawing_panic() {
    const NUMBERS: [&str; 14] = [
        "0", "1", "-1", "0.001", "7.5", "39", "1e4", "-3e4", "1e9", "1e38", "-1e300", "1e-300",
        "1/0", "0/0",
    ];
    const CALLS: [&str; 13] = [
        "rectangle('fill', #, #, #, #, #)",
        "rectangle('line', #, #, #, #, #)",
        "ellipse('line', #, #, #, #)",
        "arc('fill', #, #, #, #, #)",
        "polygon('fill', #, #, #, #, #, #)",
        "line(#, #, #, #, #, #)",
        "draw(four, g.newQuad(#, #, #, #), #, #, #, #, #, #, #)",
        "print('Wg', #, #, #, #, #, #, #)",
        "printf('a few words', #, #, #, 'center')",
        "setLineWidth(#)",
        "setColor(#, #, #, #)",
        "setCamera(#, #, #, #)",
        "origin()",
    ];
    let mut rng = Rng::new(3);
    let mut pick = |all: &[&'static str]| all[rng.range(0..=all.len() as i64 - 1) as usize];
    let mut body = String::new();
    for _ in 0..6000 {
        let call = format!("g.{}\n", pick(&CALLS));
        body.extend(call.split_inclusive('#').map(|piece| piece.replace('#', pick(&NUMBERS))));
    }
    assert_draws(&format!("{body} g.clear(1, 0, 0)"), &["rr"]);
}

#[test]
fn a_game_that_does_not_use_the_player_shares_its_saves_with_any_host() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.lua"), "world:every(0.1, function() storage.on = true end)")
        .unwrap();
    let (mut game, mut plain) = (try_start(folder.path()).unwrap(), quiet_world());
    Scripts::new(&mut plain).unwrap().load(&mut plain, folder.path()).unwrap();
    step(&mut game, 10);
    game.draw(0.0).unwrap();
    assert_eq!(plain.restore(&game.world.save().unwrap()).unwrap().warnings().count(), 0);
    assert_eq!(plain.checksum().unwrap(), game.world.checksum().unwrap());
    game.restore(&plain.save().unwrap()).unwrap();
    assert_eq!(sketch(&mut game, 1, 1), ["."]);
}

#[test]
fn a_shape_that_reaches_far_beyond_the_picture_is_in_its_place() {
    assert_draws("g.rectangle('fill', -4e4, 2, 8e4, 1)", &["..", "..", "ww", ".."]);
    assert_draws("g.line(-1e9, 2.5, 1e9, 2.5)", &["..", "..", "ww", ".."]);
    assert_draws(
        "g.polygon('fill', -1e6, -1e6 + 2, 1e6, 1e6 + 2, -1e6, 1e6)",
        &["..", "..", "?.", "w?"],
    );
}
