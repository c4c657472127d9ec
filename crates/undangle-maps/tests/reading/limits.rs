//! Files that ask for too much, and large ones that do not.

use std::fs::File;

use undangle::{ErrorKind, Uid, World};
use undangle_maps::Map;

use crate::support::*;

fn nest(open: &str, inside: &str, close: &str, depth: usize) -> String {
    format!("{}{inside}{}", open.repeat(depth), close.repeat(depth))
}

fn nested_classes(depth: usize) -> String {
    nest(r#"<properties><property name="a" type="class">"#, "", "</property></properties>", depth)
}

fn project_with_value(json: &str) -> String {
    let field = format!(r#"{{"__identifier": "a", "__type": "New", "__value": {json}}}"#);
    let level =
        format!(r#"{{"identifier": "A", "layerInstances": [], "fieldInstances": [{field}]}}"#);
    format!(r#"{{"levels": [{level}]}}"#)
}

#[test]
fn the_deepest_nesting_is_read() {
    let object = format!("<objectgroup><object>{}</object></objectgroup>", nested_classes(32));
    read_tmx(tmx(&nest("<group>", &object, "</group>", 32))).unwrap();
    read_ldtk(project_with_value(&nest("[", "", "]", 32))).unwrap();
}

#[test]
fn deeper_nesting_is_refused() {
    for depth in [33, 20_000] {
        let lists = nest(r#"<item type="list">"#, "", "</item>", depth - 1);
        let list = format!(
            r#"<properties><property name="a" type="list">{lists}</property></properties>"#
        );
        for map in [
            read_tmx(tmx(&nest("<group>", "", "</group>", depth))),
            read_tmx(tmx(&nested_classes(depth))),
            read_tmx(tmx(&list)),
            read_ldtk(project_with_value(&nest("[", "", "]", depth))),
            read_ldtk(project_with_value(&nest(r#"{"a":"#, "1", "}", depth))),
        ] {
            fails(map, ErrorKind::Limit, &["nesting is over the limit of 32"]);
        }
    }
}

#[test]
fn what_is_unknown_may_nest_to_any_depth() {
    read_tmx(tmx(&nest("<a>", "", "</a>", 100_000))).unwrap();
    read_ldtk(format!(r#"{{"levels": [], "a": {}}}"#, nest("[", "", "]", 100_000))).unwrap();
}

#[test]
fn a_vast_layer_is_refused_before_it_is_decoded() {
    let size = r#"width="100000" height="100000""#;
    let finite = tmx(&format!(r#"<layer {size}><data encoding="csv"/></layer>"#));
    let chunk = format!(r#"<layer {size}><data><chunk x="0" y="0" {size}/></data></layer>"#);
    for map in [finite, infinite_tmx(&chunk)] {
        fails(read_tmx(map), ErrorKind::Limit, &["m.tmx:1:", "decoded size", "512 MiB"]);
    }
}

#[test]
fn copies_of_a_template_count_towards_the_decoded_size() {
    let objects = r#"<object template="maps/kit/barrel.tx"/>"#.repeat(10_000);
    let folder = Folder::new()
        .edit(BARREL, "water", &"w".repeat(100_000))
        .with("m.tmx", tmx(&format!("<objectgroup>{objects}</objectgroup>")));
    fails(folder.read("m.tmx"), ErrorKind::Limit, &["m.tmx:1:", "decoded size"]);
}

#[test]
fn numbers_that_only_claim_a_size_cost_nothing() {
    let most = u32::MAX;
    let claims = format!(r#"tilecount="{most}" margin="{most}" spacing="{most}""#);
    let folder = Folder::new().edit(YARD, r#"tilecount="4" margin="1" spacing="2""#, &claims).edit(
        OLD,
        r#""__cWid": 2, "__cHei": 2"#,
        r#""__cWid": 2000000000, "__cHei": 2000000000"#,
    );
    assert_eq!(folder.read(YARD).unwrap().levels()[0].layers[1].tiles().count(), 1);
    assert_eq!(folder.read(OLD).unwrap().levels()[0].layers[0].get(2, 0), Some(1));
}

#[test]
fn a_vast_file_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("vast.ldtk");
    File::create(&path).unwrap().set_len((512 << 20) + 1).unwrap();
    fails(Map::open(path), ErrorKind::Limit, &["vast.ldtk", "512 MiB"]);
}

#[test]
fn what_would_take_quadratic_time_is_refused() {
    let long = "a".repeat(5000);
    let edited = |path, old, new: &str| Folder::new().edit(path, old, new).read(path);
    fails(edited(KEEP, "Hall", &long), ErrorKind::Limit, &[KEEP, "name", "4096 bytes"]);
    fails(edited(YARD, "sky.png", &long), ErrorKind::Limit, &[YARD, "path", "4096 bytes"]);

    let tilesets = r#"<tileset firstgid="1" source="maps/kit/props.tsx"/>"#.repeat(1025);
    fails(read_tmx(tmx(&tilesets)), ErrorKind::Limit, &["m.tmx:1:", "tilesets", "1024"]);
    let attributes: String = (0..257).map(|number| format!(r#"a{number}="" "#)).collect();
    fails(read_tmx(tmx_with(&attributes, "")), ErrorKind::Limit, &["attributes", "256"]);
}

#[test]
fn a_doctype_takes_linear_time_and_its_entities_are_not_expanded() {
    for inside in ["<!DOCTYPE ", "<", "<!ENTITY a '>'>", "<!--", "<?a", "["] {
        _ = read_tmx(format!("<!DOCTYPE map [{}]>{}", nest(inside, "", ">", 300_000), tmx("")));
    }
    let map = tmx(r#"<properties><property name="p">&big;</property></properties>"#);
    let map = format!(r#"<!DOCTYPE map [<!ENTITY big "text">]>{map}"#);
    fails(read_tmx(map), ErrorKind::Invalid, &["m.tmx:1:", "big"]);
}

/// Levels of 1,000 objects, each of which links into the next level.
fn linked_project(levels: usize) -> String {
    let iid = |number: usize| Uid::from_bits((number % (levels * 1000)) as u128);
    let entity = |number| {
        let (own, target) = (iid(number), iid(number + 1000));
        let link = format!(r#""__type":"EntityRef","__value":{{"entityIid":"{target}"}}"#);
        let fields = format!(r#""fieldInstances":[{{"__identifier":"next",{link}}}]"#);
        format!(r#"{{"__identifier":"A","iid":"{own}","px":[0,0],{fields}}}"#)
    };
    let level = |number| {
        let entities = Vec::from_iter((number * 1000..).take(1000).map(entity)).join(",");
        let layer =
            format!(r#""__identifier":"A","__type":"Entities","entityInstances":[{entities}]"#);
        format!(r#"{{"identifier":"L{number}","layerInstances":[{{{layer}}}]}}"#)
    };
    format!(r#"{{"levels":[{}]}}"#, Vec::from_iter((0..levels).map(level)).join(","))
}

fn ring_of_objects(count: usize) -> String {
    let object = |id| {
        let link = format!(r#"<property name="next" type="object" value="{}"/>"#, id % count + 1);
        format!(r#"<object id="{id}"><properties>{link}</properties></object>"#)
    };
    tmx(&format!("<objectgroup>{}</objectgroup>", String::from_iter((1..=count).map(object))))
}

/// Work that grew with the square of these sizes would not end.
fn load_all(path: &str, text: String, objects: usize) {
    let map = Folder::new().with(path, text).read(path).unwrap();
    assert_eq!((map.reference_count(), map.broken_links().len()), (objects, 0));
    let mut world = World::new();
    for level in map.add_to(&mut world).unwrap().levels() {
        world.load_level(&level.name).unwrap();
    }
    assert_eq!(world.len(), objects);
}

#[test]
fn two_hundred_levels_of_linked_objects_load() {
    load_all("m.ldtk", linked_project(200), 200_000);
}

#[test]
fn a_tiled_map_of_many_linked_objects_loads() {
    load_all("m.tmx", ring_of_objects(40_000), 40_000);
}
