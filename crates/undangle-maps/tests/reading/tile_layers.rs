//! The cells and tiles of Tiled maps.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::read::{GzEncoder, ZlibEncoder};
use undangle::{ErrorKind, Result};
use undangle_maps::{LayerKind, Map, Property};

use crate::support::*;

const TILESET: &str = r#"<tileset firstgid="1" tilewidth="16" tileheight="8" columns="4">
    <image source="a.png"/></tileset>"#;

fn layer(data: &str) -> String {
    format!(r#"{TILESET}<layer width="2" height="2">{data}</layer>"#)
}

/// A `data` element in each encoding that Tiled has.
fn encodings(cells: &[u32]) -> Vec<String> {
    let bytes: Vec<u8> = cells.iter().flat_map(|cell| cell.to_le_bytes()).collect();
    let base64 = |compression: &str, encoder: &mut dyn Read| {
        let mut packed = Vec::new();
        encoder.read_to_end(&mut packed).unwrap();
        let text = STANDARD.encode(packed);
        format!("<data encoding=\"base64\" compression=\"{compression}\">\n  {text}\n </data>")
    };
    let csv: Vec<_> = cells.iter().map(u32::to_string).collect();
    let elements: String = cells.iter().map(|cell| format!(r#"<tile gid="{cell}"/>"#)).collect();
    vec![
        format!(r#"<data encoding="csv">{}</data>"#, csv.join(",")),
        format!("<data>{}</data>", elements.replace(r#" gid="0""#, "")),
        base64("", &mut &bytes[..]),
        base64("zlib", &mut ZlibEncoder::new(&bytes[..], Compression::fast())),
        base64("gzip", &mut GzEncoder::new(&bytes[..], Compression::fast())),
        base64("zstd", &mut &zstd::encode_all(&bytes[..], 1).unwrap()[..]),
    ]
}

fn places(map: &Map) -> Vec<[f64; 2]> {
    map.levels()[0].layers[0].tiles().map(|tile| [tile.x, tile.y]).collect()
}

fn read_chunks(chunks: &str) -> Result<Map> {
    read_tmx(infinite_tmx(&layer(&format!(r#"<data encoding="csv">{chunks}</data>"#))))
}

#[test]
fn a_layer_takes_on_its_group_and_draws_from_each_tileset() {
    let map = Folder::new().read(YARD).unwrap();
    let [sky, floor, _] = &map.levels()[0].layers[..] else { panic!() };
    assert_eq!(sky.kind, LayerKind::Image);
    assert_eq!(drawn(&sky.tiles().next().unwrap()), ("maps/sky.png", [0; 4], [0.0; 2]));

    assert_eq!((floor.offset_x, floor.opacity, floor.visible), (4.1, 0.25, false));
    assert_eq!(floor.fields.get("solid"), Some(&Property::Bool(true)));
    assert_eq!([floor.get(0, 0), floor.get(2, 1), floor.get(3, 1)], [Some(4), Some(99), None]);
    let [ground, barrel] = &floor.tiles().collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!(drawn(ground), ("art/ground.png", [19, 19, 16, 16], [4.1, 0.0]));
    assert_eq!([ground.flip_x, ground.flip_y, ground.flip_diagonal], [true, false, false]);
    assert_eq!(drawn(barrel), ("maps/kit/barrel.png", [0, 0, 16, 24], [20.1, 11.0]));
}

#[test]
fn every_encoding_gives_the_same_cells() {
    for data in encodings(&[1, 0, 0x6000_0002, 0x1000_0003]) {
        let map = read_tmx(tmx(&layer(&data))).unwrap();
        let layer = &map.levels()[0].layers[0];
        let cells = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(cx, cy)| layer.get(cx, cy).unwrap());
        assert_eq!(cells, [1, 0, 2, 3], "{data}");
        let turned = layer.tiles().nth(1).unwrap();
        assert_eq!([turned.flip_x, turned.flip_y, turned.flip_diagonal], [false, true, true]);
    }
}

#[test]
fn too_few_or_too_many_cells_are_refused() {
    for data in encodings(&[1; 3]) {
        fails(
            read_tmx(tmx(&layer(&data))),
            ErrorKind::Invalid,
            &["m.tmx:2:", "3 cells are too few"],
        );
    }
    for data in encodings(&[0; 10_000]) {
        fails(read_tmx(tmx(&layer(&data))), ErrorKind::Invalid, &["m.tmx:2:", "cells"]);
    }
}

#[test]
fn an_infinite_map_has_cells_on_every_side_and_far_apart() {
    let map = read_chunks(
        r#"<chunk x="2000000000" y="5" width="1" height="1">3</chunk>
           <chunk x="-2" y="-2" width="2" height="2">0,1,2,0</chunk>
           <chunk x="0" y="0" width="2000000000" height="0"/>"#,
    );
    let map = map.unwrap();
    let layer = &map.levels()[0].layers[0];
    assert_eq!((layer.columns(), layer.rows()), (-2..2_000_000_001, -2..6));
    let cells = [layer.get(-1, -2), layer.get(2_000_000_000, 5), layer.get(7, 0), layer.get(-3, 0)];
    assert_eq!(cells, [Some(1), Some(3), Some(0), None]);
    assert_eq!(places(&map), [[-16.0, -16.0], [-32.0, -8.0], [32e9, 40.0]]);
}

#[test]
fn a_chunk_past_the_last_column_is_refused() {
    let map = read_chunks(r#"<chunk x="2147483647" y="0" width="2" height="1">1,1</chunk>"#);
    fails(map, ErrorKind::Invalid, &["m.tmx:2:", "do not fit"]);
}

#[test]
fn tiles_lie_as_the_orientation_says() {
    let check = |orientation: &str, size: [f64; 2], expected: [[f64; 2]; 4]| {
        let map = read_tmx(tmx_with(orientation, &layer(&encodings(&[1; 4])[0]))).unwrap();
        assert_eq!([map.levels()[0].width, map.levels()[0].height], size, "{orientation}");
        assert_eq!(places(&map), expected, "{orientation}");
    };
    check(
        r#"orientation="isometric""#,
        [32.0, 16.0],
        [[8.0, 0.0], [16.0, 4.0], [0.0, 4.0], [8.0, 8.0]],
    );
    check(
        r#"orientation="staggered" staggeraxis="y" staggerindex="odd""#,
        [40.0, 12.0],
        [[0.0, 0.0], [16.0, 0.0], [8.0, 4.0], [24.0, 4.0]],
    );
    check(
        r#"orientation="hexagonal" hexsidelength="8" staggeraxis="x" staggerindex="even""#,
        [28.0, 20.0],
        [[12.0, 0.0], [0.0, 4.0], [12.0, 8.0], [0.0, 12.0]],
    );
    check(
        r#"orientation="hexagonal" hexsidelength="3" staggeraxis="y" staggerindex="odd""#,
        [40.0, 12.0],
        [[0.0, -1.0], [16.0, -1.0], [8.0, 4.0], [24.0, 4.0]],
    );
    check(
        r#"orientation="oblique" skewx="2" skewy="1""#,
        [36.0, 18.0],
        [[2.0, 0.0], [18.0, 1.0], [4.0, 8.0], [20.0, 9.0]],
    );
}

#[test]
fn a_hexagon_turns_where_a_square_flips_on_its_diagonal() {
    let cells = layer(&encodings(&[1, 0x2000_0001, 0x1000_0001, 0x3000_0001])[0]);
    let turns = |orientation: &str| {
        let map = read_tmx(tmx_with(orientation, &cells)).unwrap();
        let tiles = map.levels()[0].layers[0].tiles();
        tiles.map(|tile| (tile.flip_diagonal, tile.rotation, tile.y)).collect::<Vec<_>>()
    };
    assert_eq!(
        turns(r#"orientation="hexagonal" hexsidelength="4""#),
        [(false, 0.0, 0.0), (false, 60.0, 0.0), (false, 120.0, 6.0), (false, 180.0, 6.0)]
    );
    assert_eq!(
        turns(r#"orientation="orthogonal""#),
        [(false, 0.0, 0.0), (true, 0.0, -8.0), (false, 0.0, 8.0), (true, 0.0, 0.0)]
    );
}

#[test]
fn a_tileset_s_offset_may_leave_out_an_axis() {
    let cells =
        layer(&encodings(&[1, 0, 0, 0])[0]).replace("<image", r#"<tileoffset y="3"/><image"#);
    assert_eq!(places(&read_tmx(tmx(&cells)).unwrap()), [[0.0, 3.0]]);
}
