//! The objects, properties and files of Tiled maps.

use undangle::{ErrorKind, Uid};
use undangle_maps::{Level, Property, Shape};

use crate::support::*;

fn yard() -> Level {
    Folder::new().read(YARD).unwrap().levels()[0].clone()
}

fn link(id: u32) -> Property {
    Property::Link(Uid::named(&format!("yard/yard/{id}")))
}

#[test]
fn a_map_is_one_level_named_after_its_file() {
    let yard = yard();
    assert_eq!((&*yard.name, yard.width, yard.height), ("yard", 48.0, 32.0));
    assert_eq!(yard.fields.get("start"), Some(&Property::Link(yard.objects[0].uid)));
}

#[test]
fn an_object_is_placed_as_the_file_says() {
    let yard = yard();
    let [lever, _, _, route, sign] = &yard.objects[..] else { panic!() };
    assert_eq!(lever.to_string(), r#"Lever "Größe 城" at (0.1, 8)"#);
    assert_eq!([lever.width, lever.height, lever.rotation], [16.0, 4.0, 90.0]);
    assert_eq!([lever.pivot_x, lever.pivot_y], [0.0, 0.0]);
    assert_eq!(yard.layers[lever.layer].name, "things");
    assert_eq!((&route.name, &*route.kind), (&None, ""));
    assert_eq!(route.shape, Shape::Polyline(vec![(0.0, 0.0), (8.0, -0.5)]));
    assert_eq!((&sign.shape, sign.width), (&Shape::Text("Keep <out>".into()), 40.0));
}

#[test]
fn every_type_of_property_is_read() {
    let fields = &yard().objects[0].fields;
    for (name, value) in [
        ("uses", Property::Int(-3)),
        ("delay", Property::Float(0.123456789012)),
        ("tint", text("#80ff8800")),
        ("glow", Property::Null),
        ("sound", text("maps/12")),
        ("sign", text("a & \"b\"\n<c>")),
        ("owner", Property::Null),
    ] {
        assert_eq!(fields.get(name), Some(&value), "{name}");
    }
    let nested = Property::List(vec![link(2), Property::List(vec![link(77)])]);
    assert_eq!(record(fields, "wiring").get("to"), Some(&nested));
}

#[test]
fn a_property_without_a_value_is_its_type_s_zero() {
    for (kind, zero) in [
        ("string", text("")),
        ("int", Property::Int(0)),
        ("float", Property::Float(0.0)),
        ("bool", Property::Bool(false)),
        ("object", Property::Null),
    ] {
        let map = read_tmx(tmx(&format!(
            r#"<properties><property name="p" type="{kind}"/></properties>"#
        )));
        assert_eq!(map.unwrap().levels()[0].fields.get("p"), Some(&zero), "{kind}");
    }
}

#[test]
fn a_tile_object_without_a_size_has_its_tile_s() {
    let objects = r#"<object gid="1"/><object gid="8" width="5"/></objectgroup>"#;
    let folder = Folder::new().edit(YARD, "</objectgroup>", objects);
    let map = folder.edit(PROPS, r#"height="24"/>"#, r#"height="20"/>"#).read(YARD).unwrap();
    let sizes = map.levels()[0].objects[5..].iter().map(|object| [object.width, object.height]);
    assert_eq!(sizes.collect::<Vec<_>>(), [[16.0, 16.0], [5.0, 20.0]]);
}

#[test]
fn a_link_to_a_deleted_object_is_listed() {
    let map = Folder::new().edit(YARD, r#"value="1""#, r#"value="9""#).read(YARD).unwrap();
    let broken = map.broken_links();
    let owners: Vec<_> = broken.iter().map(|b| (b.object.map(|o| &*o.kind), b.field)).collect();
    assert_eq!(owners, [(None, "start"), (Some("Lever"), "wiring")]);
    assert_eq!(map.reference_count(), 3);
}

#[test]
fn an_object_overrides_its_template_which_overrides_its_tile() {
    let yard = yard();
    let (barrel, keg) = (&yard.objects[1], &yard.objects[2]);
    assert_eq!(barrel.to_string(), r#"Barrel "barrel" at (32, 32)"#);
    assert_eq!([barrel.height, barrel.pivot_x, barrel.pivot_y], [24.0, 0.5, 1.0]);
    let fields: Vec<_> = barrel.fields.iter().map(|(name, field)| (name, field.clone())).collect();
    let expected =
        [("burns", Property::Bool(true)), ("holds", text("oil")), ("weight", Property::Int(40))];
    assert_eq!(fields, expected);
    assert_eq!((&*keg.kind, keg.fields.get("holds")), ("Keg", Some(&text("water"))));
}

#[test]
fn objects_that_share_an_id_are_all_read_and_links_reach_the_first() {
    let map =
        Folder::new().edit(YARD, r#"<object id="3""#, r#"<object id="1""#).read(YARD).unwrap();
    let yard = &map.levels()[0];
    assert_eq!(yard.objects.len(), 5);
    assert_eq!(yard.fields.get("start"), Some(&Property::Link(yard.objects[0].uid)));
    assert!(map.warnings().iter().any(|it| it.contains("yard.tmx: several objects have the id 1")));
}

#[test]
fn what_other_programs_write_is_read_as_tiled_reads_it() {
    let objects = r#"<objectgroup visible="true">
        <object id="1.0" x="" y=" 2 "><polygon points=""/>
          <properties><property name="n" type="int" value="3.0"/><property name="b" type="bool" value="1"/></properties>
        </object>
        <object id="2"><polyline/></object></objectgroup>"#;
    let level = read_tmx(tmx(objects)).unwrap().levels()[0].clone();
    let [pond, fence] = &level.objects[..] else { panic!() };
    assert_eq!((pond.uid, pond.x, pond.y, pond.visible), (Uid::named("m/m/1"), 0.0, 2.0, true));
    assert_eq!([&pond.shape, &fence.shape], [&Shape::Polygon(vec![]), &Shape::Polyline(vec![])]);
    assert_eq!(pond.fields.get("n"), Some(&Property::Int(3)));
    assert_eq!(pond.fields.get("b"), Some(&Property::Bool(true)));
}

#[test]
fn a_file_property_starts_from_the_file_that_holds_it() {
    let with_file = |folder: Folder, path, name: &str, value: &str| {
        let property =
            format!(r#"<properties><property name="{name}" type="file" value="{value}"/>"#);
        folder.edit(path, "<properties>", &property)
    };
    let mut folder = with_file(Folder::new(), BARREL, "of template", "../../a.ogg");
    for (name, value) in [("of tile", r"fx\b.lua"), ("none", ""), ("url", "https://a.example/b")] {
        folder = with_file(folder, PROPS, name, value);
    }
    let map = folder.read(YARD).unwrap();
    let paths = ["of template", "of tile", "none", "url"]
        .map(|it| map.levels()[0].objects[1].fields.get(it).cloned());
    assert_eq!(
        paths,
        ["a.ogg", "maps/kit/fx/b.lua", "", "https://a.example/b"].map(|it| Some(text(it)))
    );
}

#[test]
fn a_missing_file_is_named_with_the_line_that_wants_it() {
    fails(Folder::new().without(PROPS).read(YARD), ErrorKind::Io, &["yard.tmx:10:2", PROPS]);
    fails(Folder::new().without(BARREL).read(YARD), ErrorKind::Io, &["yard.tmx:48:3", BARREL]);
}

#[test]
fn a_malformed_file_is_refused_with_the_place() {
    for (path, old, new, message) in [
        (YARD, "orthogonal", "round", "maps/yard.tmx:3:1: "),
        (YARD, r#"margin="1""#, r#"margin="x""#, "yard.tmx:7:2: the margin of <tileset>"),
        (YARD, "0,8,99", "0,8,x", r#"yard.tmx:19:4: a cell cannot be "x""#),
        (YARD, r#" x="0.1""#, r#" x="NaN""#, r#"yard.tmx:26:3: the x of <object> cannot be "NaN""#),
        (YARD, "-3", "many", "maps/yard.tmx:28:5: "),
        (YARD, "0.123456789012", "soon", "maps/yard.tmx:29:5: "),
        (YARD, "</group>", "</layer>", "maps/yard.tmx:24:2: "),
        (YARD, "</map>", "", "the file ends too soon"),
        (PROPS, "true", "perhaps", "maps/kit/props.tsx:6:4: "),
        (BARREL, "40", "heavy", "maps/kit/barrel.tx:7:4: "),
    ] {
        fails(Folder::new().edit(path, old, new).read(YARD), ErrorKind::Invalid, &[message]);
    }
    fails(read_tmx("<html/>".into()), ErrorKind::Invalid, &["m.tmx:1:1: expected Tiled's <map>"]);
}

#[test]
fn files_that_name_each_other_end() {
    let own_template = Folder::new().edit(BARREL, "<object ", r#"<object template="barrel.tx" "#);
    fails(own_template.read(YARD), ErrorKind::Invalid, &["barrel.tx:4:2", "template of its own"]);

    let map_as_tileset = Folder::new().edit(YARD, "kit/props.tsx", "yard.tmx");
    fails(map_as_tileset.read(YARD), ErrorKind::Invalid, &["expected Tiled's <tileset>"]);

    let collision = r#"<objectgroup><object template="barrel.tx"/></objectgroup></tile>"#;
    let through_a_tile = Folder::new().edit(PROPS, "</tile>", collision);
    let barrel = through_a_tile.read(YARD).unwrap().levels()[0].objects[1].tile.clone().unwrap();
    assert_eq!(
        Vec::from_iter(barrel.colliders().map(|it| (it.name, it.height))),
        [("barrel".into(), 24.0)]
    );
}

#[test]
fn numbers_keep_all_their_digits() {
    let int = r#"<properties><property name="n" type="int" value="5000000000"/></properties>"#;
    let map =
        read_tmx(tmx(&format!(r#"<objectgroup><object x="16777217.25"/></objectgroup>{int}"#)));
    let level = map.unwrap().levels()[0].clone();
    assert_eq!(level.objects[0].x, 16_777_217.25);
    assert_eq!(level.fields.get("n"), Some(&Property::Int(5_000_000_000)));
}

#[test]
fn an_object_has_its_template_s_shape_at_its_own_size() {
    let line = Shape::Polyline(vec![(0.0, 0.0), (1.0, 2.0)]);
    for (inside, shape, size) in [
        ("", Shape::Rectangle, [9.0, 4.0]),
        ("<ellipse/>", Shape::Ellipse, [9.0, 4.0]),
        ("<capsule/>", Shape::Capsule, [9.0, 4.0]),
        ("<text>a&#10;b</text>", Shape::Text("a\nb".into()), [9.0, 4.0]),
        ("<point/>", Shape::Point, [0.0; 2]),
        (r#"<polyline points="0,0 1,2"/>"#, line, [0.0; 2]),
    ] {
        let object =
            format!(r#"<object x="7" width="3" height="4" rotation="5">{inside}</object>"#);
        let map = Folder::new()
            .with("t.tx", format!("<template>{object}</template>"))
            .with("m.tmx", tmx(r#"<objectgroup><object template="t.tx" width="9"/></objectgroup>"#))
            .read("m.tmx");
        let object = map.unwrap().levels()[0].objects[0].clone();
        assert_eq!((object.shape, [object.width, object.height]), (shape, size));
        assert_eq!([object.x, object.rotation], [0.0, 5.0]);
    }
}
