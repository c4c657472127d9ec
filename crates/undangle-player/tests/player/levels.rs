use std::fs;

use crate::*;

/// Writes a map of 2 by 1 cells. Its first tile is all of `four.png`, and its second alternates between
/// that image's top row and its bottom row.
fn write_map(folder: &Path, layers: &str) {
    let map = format!(
        r##"<map orientation="orthogonal" width="2" height="1" tilewidth="2" tileheight="2" backgroundcolor="#0000ff">
          <tileset firstgid="1" tilewidth="2" tileheight="2"><image source="four.png" width="2" height="2"/></tileset>
          <tileset firstgid="2" tilewidth="2" tileheight="1">
            <image source="four.png" width="2" height="2" trans="00ff00"/>
            <tile id="0"><animation><frame tileid="0" duration="100"/><frame tileid="1" duration="100"/></animation></tile>
          </tileset>{layers}</map>"##
    );
    fs::write(folder.join("yard.tmx"), map).unwrap();
}

fn layer(attributes: &str, cells: &str) -> String {
    format!(
        r#"<layer {attributes} width="2" height="1"><data encoding="csv">{cells}</data></layer>"#
    )
}

fn start_with(layers: &str, body: &str) -> (Game, TempDir) {
    let folder = folder(&format!(
        "world:open_map('yard.tmx'):load('yard') function undangle.draw() {body} end"
    ));
    write_map(folder.path(), layers);
    (try_start(folder.path()).unwrap(), folder)
}

#[test]
fn tiles_are_flipped_as_tiled_flips_them() {
    const FLIP_X: u32 = 1 << 31;
    const FLIP_Y: u32 = 1 << 30;
    const DIAGONAL: u32 = 1 << 29;
    for (flips, expected) in [
        (0, ["rgbb.", "bwbb."]),
        (FLIP_X, ["grbb.", "wbbb."]),
        (FLIP_Y, ["bwbb.", "rgbb."]),
        (DIAGONAL, ["rbbb.", "gwbb."]),
        (DIAGONAL | FLIP_X, ["brbb.", "wgbb."]),
    ] {
        let (mut game, _folder) =
            start_with(&layer("", &format!("{},0", flips | 1)), "g.drawLevel('yard')");
        assert_eq!(sketch(&mut game, 5, 2), expected, "{flips:x}");
    }
}

#[test]
fn layers_have_their_settings_and_can_be_drawn_alone() {
    let hidden = layer(r#"name="hidden" visible="0""#, "1,1");
    let tinted = layer(r##"name="tinted" tintcolor="#ff0000" offsetx="-1""##, "0,1");
    let (mut game, _folder) = start_with(&(hidden.clone() + &tinted), "g.drawLevel('yard')");
    assert_eq!(sketch(&mut game, 4, 2), ["br.b", "b.rb"]);
    let (mut game, _folder) = start_with(&(hidden + &tinted), "g.drawLevel('yard', 'hidden')");
    assert_eq!(sketch(&mut game, 5, 1), ["rgrg."]);

    let still =
        layer(r#"name="sky" parallaxx="0" parallaxy="0" offsetx="-20" offsety="-15""#, "1,0");
    let (mut game, _folder) = start_with(&still, "g.setCamera(500, 70) g.drawLevel('yard')");
    assert_eq!(sketch(&mut game, 3, 2), ["rg.", "bw."]);

    let repeated = r#"<imagelayer name="sea" repeatx="1"><image source="four.png" width="2" height="2"/></imagelayer>"#;
    let (mut game, _folder) =
        start_with(repeated, "g.translate(-1001, 0) g.drawLevel('yard', 'sea')");
    assert_eq!(sketch(&mut game, 5, 3), ["grgrg", "wbwbw", "....."]);
}

#[test]
fn a_tile_is_animated_by_the_game_s_time_and_has_its_colour_key() {
    let (mut game, _folder) = start_with(&layer(r#"name="a""#, "2,0"), "g.drawLevel('yard', 'a')");
    assert_eq!(sketch(&mut game, 2, 2), ["..", "r."]);
    step(&mut game, 7);
    assert_eq!(sketch(&mut game, 2, 2), ["..", "bw"]);
}

#[test]
fn an_object_has_its_picture_and_an_edited_map_shows_at_once() {
    let object =
        r#"<objectgroup><object id="1" gid="1" x="0" y="2" width="2" height="2"/></objectgroup>"#;
    let body = "g.drawLevel('yard') g.drawObject((world:query('Placed'):first()), 4, 0)";
    let (mut game, folder) = start_with(&(layer("", "0,0") + object), body);
    assert_eq!(sketch(&mut game, 6, 1), ["bbbbrg"]);
    write_map(folder.path(), &(layer("", "0,1") + object));
    game.reload().unwrap();
    assert_eq!(sketch(&mut game, 6, 1), ["bbrgrg"]);
}
