//! What a game needs in order to draw a level, and to collide with it.

use serde_json::{Value, json};
use undangle_maps::{Collider, Color, Fill, Level, Map, Object, Placed, Shape, Tile};

use crate::support::*;

fn boxed(tile: &Tile) -> [f64; 4] {
    [tile.x, tile.y, tile.width, tile.height]
}

fn outline(collider: &Collider) -> ([f64; 5], &[(f64, f64)]) {
    let Collider { x, y, width, height, rotation, .. } = *collider;
    ([x, y, width, height, rotation], collider.shape.points())
}

/// Gives the `Placed` of a map's first object.
fn first_placed(map: Map) -> Placed {
    let mut world = quiet_world();
    let map = map.add_to(&mut world).unwrap();
    let level = &map.levels()[0];
    world.load_level(&level.name).unwrap();
    let entity = world.find(level.objects[0].uid).unwrap();
    assert_eq!(Object::find(&world, entity), Some(&level.objects[0]));
    world.get::<Placed>(entity).unwrap().clone()
}

#[test]
fn a_layer_has_its_tint_and_parallax_with_its_group_s() {
    let pier = Folder::new().level(PIER);
    let sky = pier.layer("sky").unwrap();
    assert_eq!(
        (pier.background, Some(sky.tint)),
        (Color::parse("102030"), Color::parse("#80ff8000"))
    );
    let parallax = [sky.parallax.factor_x, sky.parallax.factor_y, sky.parallax.origin_x];
    assert_eq!((parallax, sky.repeat_x, sky.repeat_y), ([0.25, 0.0, 8.0], true, false));
    assert_eq!(pier.groups[sky.groups[0]].name, "far");
    let image = sky.tiles().next().unwrap();
    assert_eq!((boxed(&image), image.color_key), ([4.0, 0.0, 64.0, 32.0], Color::parse("00ff00")));
}

#[test]
fn tiles_come_in_the_render_order_with_their_animation() {
    let water = Folder::new().level(PIER).layer("water").unwrap().clone();
    let tiles: Vec<_> = water.tiles().collect();
    assert_eq!(
        Vec::from_iter(tiles.iter().map(|it| [it.x, it.y])),
        [[16.0, 16.0], [0.0, 16.0], [0.0, 0.0]]
    );
    let frames = tiles[2].details.animation.iter().map(|it| (it.source.x, it.seconds));
    assert_eq!(Vec::from_iter(frames), [(0, 0.25), (16, 0.1)]);
    assert_eq!(
        [water.tile(0, 0), water.tile(1, 0), water.tile(2, 0)],
        [Some(tiles[2].clone()), None, None]
    );
}

#[test]
fn colliders_are_flipped_scaled_and_turned_with_their_tile() {
    let pier = Folder::new().level(PIER);
    let colliders = |tile: Option<Tile>| Vec::from_iter(tile.unwrap().colliders());
    let water = pier.layer("water").unwrap();

    let mirrored = colliders(water.tile(0, 1));
    assert_eq!(outline(&mirrored[0]), ([6.0, 26.0, 8.0, 4.0, 0.0], &[][..]));
    assert_eq!(
        outline(&mirrored[1]),
        ([12.0, 16.0, 0.0, 0.0, 0.0], &[(0.0, 0.0), (-2.0, 6.0)][..])
    );
    assert_eq!(outline(&colliders(water.tile(1, 1))[0]).0, [26.0, 18.0, 4.0, 8.0, 0.0]);

    // It is twice as wide, and a quarter turn about its bottom left corner at (16, 34).
    let buoy = pier.objects[1].tile.as_deref().cloned();
    assert_eq!(boxed(buoy.as_ref().unwrap()), [8.0, 42.0, 32.0, 16.0]);
    assert_eq!(outline(&colliders(buoy)[0]).0, [18.0, 38.0, 4.0, 16.0, 0.0]);
}

#[test]
fn a_slanted_collider_is_slanted_the_other_way_in_a_mirror() {
    let folder = Folder::new().edit(SEA, r#""name": "base","#, r#""rotation": 30,"#);
    let tile = folder.level(PIER).layer("water").unwrap().tile(0, 1).unwrap();
    let found = outline(&tile.colliders().next().unwrap()).0;
    let expected = [14.0 - 8.0 * 30_f64.to_radians().cos(), 30.0, 8.0, 4.0, -30.0];
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{found:?}");
}

#[test]
fn a_collider_on_an_isometric_grid_is_a_diamond() {
    let grid = r#""grid": {"orientation": "isometric", "width": 16, "height": 8}, "tiles""#;
    let folder = Folder::new().edit(SEA, r#""tiles""#, grid).edit(PIER, "[1, 0,", "[2, 0,");
    let folder = folder.edit(
        SEA,
        r#""x": 2, "y": 10, "width": 8, "height": 4"#,
        r#""width": 8, "height": 8"#,
    );
    let tile = folder.level(PIER).layer("water").unwrap().tile(0, 0).unwrap();
    let diamond = tile.colliders().next().unwrap();
    let corners = vec![(0.0, 0.0), (8.0, 4.0), (0.0, 8.0), (-8.0, 4.0)];
    assert_eq!((diamond.x, diamond.y, diamond.shape), (8.0, 8.0, Shape::Polygon(corners)));
}

#[test]
fn a_tileset_may_have_its_tiles_drawn_at_the_size_of_a_cell() {
    for (fill, gid, expected) in [
        ("stretch", 1, [0.0, 0.0, 16.0, 8.0]),
        ("preserve-aspect-fit", 1, [4.0, 0.0, 8.0, 8.0]),
        ("stretch", 0x2000_0001, [0.0, -8.0, 8.0, 16.0]),
    ] {
        let map = read_tmx(tmx(&format!(
            r#"<tileset firstgid="1" tilewidth="32" tileheight="32" columns="1" tilerendersize="grid"
                        fillmode="{fill}"><image source="a.png"/></tileset>
               <layer width="1" height="1"><data encoding="csv">{gid}</data></layer>"#
        )));
        assert_eq!(boxed(&map.unwrap().levels()[0].layers[0].tile(0, 0).unwrap()), expected);
    }
}

#[test]
fn an_image_without_a_size_has_its_file_s_or_is_a_warning() {
    let png = [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".as_slice(), &[0, 0, 0, 36, 0, 0, 0, 40]].concat();
    let folder = Folder::new().edit(YARD, r#" width="36" height="36""#, "").edit(
        PROPS,
        r#" width="16" height="24"/>"#,
        "/>",
    );
    let missing = folder.read(YARD).unwrap();
    assert!(missing.warnings()[0].contains("has no size: cannot read art/ground.png"));

    let paths = ["art/ground.png", "maps/kit/barrel.png", "maps/sky.png"];
    let map =
        paths.iter().fold(folder, |folder, path| folder.with(path, &*png)).read(YARD).unwrap();
    let tiles = map.levels()[0].layers.iter().flat_map(|layer| layer.tiles());
    assert_eq!(
        Vec::from_iter(tiles.map(|it| drawn(&it).1)),
        [[0, 0, 36, 40], [19, 19, 16, 16], [0, 0, 36, 40]]
    );
    assert_eq!(map.warnings(), [""; 0]);
}

#[test]
fn an_infinite_map_is_as_large_as_its_cells_in_use() {
    let layer = |x, y| {
        let chunk = format!(r#"<chunk x="{x}" y="{y}" width="2" height="1">1,0</chunk>"#);
        format!(r#"<layer><data encoding="csv">{chunk}</data></layer>"#)
    };
    for (orientation, expected) in [
        ("orthogonal", [-48.0, -8.0, 80.0, 32.0]),
        ("isometric", [-32.0, -16.0, 72.0, 36.0]),
        ("staggered", [-48.0, -4.0, 88.0, 20.0]),
    ] {
        let attributes = format!(r#"orientation="{orientation}" infinite="1""#);
        let map = read_tmx(tmx_with(&attributes, &(layer(-3, 2) + &layer(1, -1)))).unwrap();
        let Level { left, top, width, height, .. } = map.levels()[0];
        assert_eq!([left, top, width, height], expected, "{orientation}");
    }
}

#[test]
fn placed_has_the_offsets_of_its_layer_and_groups_along_its_own_axes() {
    let objects = r#"<group offsetx="8"><objectgroup offsety="4" visible="0"><object x="1" y="2"/></objectgroup></group>"#;
    for (orientation, expected) in [("orthogonal", [9.0, 6.0]), ("isometric", [9.0, 2.0])] {
        let placed = first_placed(
            read_tmx(tmx_with(&format!(r#"orientation="{orientation}""#), objects)).unwrap(),
        );
        assert_eq!(([placed.x, placed.y], placed.visible), (expected, false));
    }
    let moved = Folder::new().edit(KEEP, r#""Entities","#, r#""Entities", "__pxTotalOffsetX": 5,"#);
    assert_eq!(first_placed(moved.read(KEEP).unwrap()).x, 29.0);
}

/// Reads an LDtk level of 64 by 32 with one layer, and these definitions for that and for entities.
fn ldtk_level(level: Value, layer: Value, definition: Value) -> Level {
    let merged = |mut base: Value, more: Value| {
        base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        base
    };
    let base = json!({"__identifier": "L", "__type": "Tiles", "layerDefUid": 1, "__tilesetDefUid": 7,
        "__cWid": 4, "__cHei": 2, "__gridSize": 16});
    let base = json!({"identifier": "A", "pxWid": 64, "pxHei": 32, "layerInstances": [merged(base, layer)]});
    let tileset = json!({"uid": 7, "identifier": "Stone", "relPath": "a.png", "tileGridSize": 8, "__cWid": 4,
        "enumTags": [{"enumValueId": "Solid", "tileIds": [1]}], "customData": [{"tileId": 1, "data": "x"}]});
    let definition = merged(json!({"uid": 1}), definition);
    let defs = json!({"tilesets": [tileset], "layers": [definition], "entities": [definition]});
    read_ldtk(json!({"defs": defs, "levels": [merged(base, level)]})).unwrap().levels()[0].clone()
}

#[test]
fn an_ldtk_level_has_its_background_depth_and_parallax() {
    let place = json!({"topLeftPx": [2, 0], "scale": [0.5, 0.5], "cropRect": [0, 7.1, 120, 64]});
    let level =
        json!({"worldDepth": -1, "__bgColor": "#6E6F8B", "bgRelPath": "sky.png", "__bgPos": place});
    let level = ldtk_level(level, json!({}), json!({"parallaxFactorX": 0.25}));
    assert_eq!((level.depth, level.background), (-1, Color::parse("6e6f8b")));
    let image = level.background_image.unwrap();
    assert_eq!((drawn(&image).1, boxed(&image)), ([0, 7, 120, 64], [2.0, 0.0, 60.0, 32.0]));
    let parallax = level.layers[0].parallax;
    assert_eq!(
        [parallax.factor_x, parallax.factor_y, parallax.origin_x, parallax.scale],
        [0.75, 1.0, 32.0, 1.0]
    );

    let scaled =
        ldtk_level(json!({}), json!({}), json!({"parallaxFactorX": 0.25, "parallaxScaling": true}));
    assert_eq!([scaled.layers[0].parallax.origin_x, scaled.layers[0].parallax.scale], [0.0, 0.75]);
}

#[test]
fn an_ldtk_tile_has_its_pivot_and_tags_and_one_without_a_source_is_left_out() {
    let tiles = json!([{"px": [16, 0], "src": [8, 0], "t": 1}, {"px": [0, 0], "src": [-1, -1], "t": 2},
        {"px": [32, 0], "src": [null, null], "t": null}, {"px": [48, 0]}]);
    let level = ldtk_level(
        json!({}),
        json!({"gridTiles": tiles}),
        json!({"tilePivotX": 0.5, "tilePivotY": 1}),
    );
    let (layer, tile) = (&level.layers[0], level.layers[0].tile(1, 0).unwrap());
    assert_eq!((layer.tiles().count(), layer.get(0, 0), layer.tile(0, 0)), (1, Some(3), None));
    assert_eq!((boxed(&tile), &*tile.tileset.name), ([20.0, 8.0, 8.0, 8.0], "Stone"));
    assert_eq!(
        (&*tile.details.tags[0], tile.details.fields.get("data")),
        ("Solid", Some(&text("x")))
    );
}

#[test]
fn an_ldtk_entity_has_its_tags_and_its_picture_in_each_render_mode() {
    let entity = json!({"__identifier": "E", "defUid": 1, "px": [16, 32], "width": 32, "height": 4,
        "__pivot": [0.5, 1], "__tile": {"tilesetUid": 7, "srcRect": [8, 0, 8, 8]}});
    let whole = [0.0, 28.0, 32.0, 4.0];
    for (mode, source, place, fill) in [
        ("Stretch", [8, 0, 8, 8], whole, Fill::Stretch),
        ("FitInside", [8, 0, 8, 8], [14.0, 28.0, 4.0, 4.0], Fill::Stretch),
        ("Cover", [8, 7, 8, 1], whole, Fill::Stretch),
        ("FullSizeCropped", [8, 0, 8, 4], [12.0, 28.0, 8.0, 4.0], Fill::Stretch),
        ("FullSizeUncropped", [8, 0, 8, 8], [12.0, 24.0, 8.0, 8.0], Fill::Stretch),
        ("Repeat", [8, 0, 8, 8], whole, Fill::Repeat),
        ("NineSlice", [8, 0, 8, 8], whole, Fill::NineSlice([1, 2, 3, 4])),
    ] {
        let definition =
            json!({"tileRenderMode": mode, "nineSliceBorders": [1, 2, 3, 4], "tags": ["foe"]});
        let object = ldtk_level(json!({}), json!({"entityInstances": [entity]}), definition)
            .objects
            .remove(0);
        let tile = object.tile.unwrap();
        assert_eq!((drawn(&tile).1, boxed(&tile), tile.fill), (source, place, fill), "{mode}");
        assert_eq!([object.tags, tile.details.tags.clone()], [["foe"], ["Solid"]]);
    }
}
