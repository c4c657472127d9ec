//! The classes of a Tiled project.

use undangle::ErrorKind;
use undangle_maps::{Properties, Property};

use crate::support::*;

fn values(fields: &Properties) -> Vec<Property> {
    fields.iter().map(|(_, value)| value.clone()).collect()
}

fn mood_of_keeper(folder: &Folder) -> Option<Property> {
    folder.level(PIER).objects[0].fields.get("mood").cloned()
}

#[test]
fn an_object_has_its_class_s_defaults_under_its_own_values() {
    let pier = Folder::new().level(PIER);
    let keeper = &pier.objects[0].fields;
    assert_eq!(
        (keeper.get("hp"), keeper.get("mood")),
        (Some(&Property::Int(30)), Some(&text("Calm")))
    );
    let spare = [text("maps/blank.txt"), Property::Null, Property::Float(5.0)];
    assert_eq!(values(record(keeper, "spare")), spare);
    let kit =
        [text("maps/coast/notes.txt"), Property::Link(pier.objects[1].uid), Property::Float(2.0)];
    assert_eq!(values(record(keeper, "kit")), kit);
}

#[test]
fn maps_groups_tilesets_and_tiles_have_defaults_too() {
    let pier = Folder::new().level(PIER);
    let rock = pier.layer("water").unwrap().tile(0, 1).unwrap();
    for fields in [&pier.fields, &pier.groups[0].fields, &rock.tileset.fields] {
        assert_eq!(fields.get("tide"), Some(&Property::Int(3)));
    }
    for fields in [&rock.details.fields, &pier.objects[1].fields] {
        assert_eq!(values(fields), [true, true].map(Property::Bool));
    }
}

#[test]
fn a_class_gives_defaults_only_to_what_it_is_for() {
    assert_eq!(mood_of_keeper(&Folder::new().edit(PROJECT, r#"["object"]"#, r#"["tile"]"#)), None);
}

#[test]
fn without_a_project_a_member_is_what_it_looks_like() {
    let pier = Folder::new().without(PROJECT).level(PIER);
    let kit = [text("notes.txt"), Property::Int(2), Property::Int(2)];
    assert_eq!(values(record(&pier.objects[0].fields, "kit")), kit);
}

#[test]
fn the_nearest_project_counts() {
    let cross = Folder::new().text(PROJECT).replace(r#""value": "Calm""#, r#""value": "Cross""#);
    let both = Folder::new().with("game.tiled-project", &*cross);
    assert_eq!(mood_of_keeper(&both), Some(text("Calm")));
    assert_eq!(mood_of_keeper(&both.without(PROJECT)), Some(text("Cross")));

    let rival = Folder::new().with("maps/coast/a.tiled-project", cross);
    fails(rival.read(PIER), ErrorKind::Invalid, &[PIER, PROJECT, "a.tiled-project"]);
    let elsewhere = rival.edit("maps/coast/a.tiled-project", r#"["."]"#, r#"["../kit"]"#);
    assert_eq!(mood_of_keeper(&elsewhere), Some(text("Calm")));
}

/// A project whose every class has these members, which are of the class before it.
fn chain_of_classes(classes: usize, members: usize) -> Folder {
    let class = |number: usize| {
        let before = (number + classes - 1) % classes;
        let member =
            |it| format!(r#"{{"name":"m{it}","type":"class","propertyType":"C{before}"}}"#);
        let members = Vec::from_iter((0..members).map(member)).join(",");
        format!(r#"{{"name":"C{number}","type":"class","members":[{members}]}}"#)
    };
    let classes = Vec::from_iter((0..classes).map(class)).join(",");
    Folder::new().with(PROJECT, format!(r#"{{"propertyTypes":[{classes}]}}"#))
}

#[test]
fn classes_that_contain_each_other_end() {
    chain_of_classes(3, 1).read(PIER).unwrap();
    fails(chain_of_classes(1000, 1).read(PIER), ErrorKind::Limit, &[PROJECT, "nesting"]);
    fails(chain_of_classes(8, 100).read(PIER), ErrorKind::Limit, &[PROJECT, "decoded size"]);
}

#[test]
fn a_project_from_before_tiled_1_9_has_its_classes_in_a_file_of_object_types() {
    let project = Folder::new().with(PROJECT, r#"{"objectTypesFile": "../types"}"#);
    assert!(project.read(PIER).unwrap().warnings()[0].contains("cannot read maps/types"));
    for types in [
        r#"<objecttypes><objecttype name="Guard"><property name="mood" type="file" default="a"/></objecttype></objecttypes>"#,
        r#"[{"name": "Guard", "properties": [{"name": "mood", "type": "file", "value": "a"}]}]"#,
    ] {
        assert_eq!(
            mood_of_keeper(&project.clone().with("maps/types", types)),
            Some(text("maps/a"))
        );
    }
}

#[test]
fn a_member_has_its_declared_type_however_json_writes_the_number() {
    let folder =
        Folder::new().edit(PIER, r#""owner": 2, "weight": 2"#, r#""owner": 2.0, "weight": "2""#);
    assert_eq!(folder.level(PIER).objects, Folder::new().level(PIER).objects);
}
