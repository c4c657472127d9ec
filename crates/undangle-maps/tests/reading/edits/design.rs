//! A designer's levels, the edits that are made to them, and the files that they are saved as.
//!
//! Every level and object has a field `serial`, which says which one it is. No reader looks at that.

use serde_json::{Value, json};
use undangle::Rng;

use crate::support::{Folder, tmx};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Editor {
    /// A world of maps.
    Tiled,
    Ldtk,
}

#[derive(Clone, Debug)]
pub struct Design {
    editor: Editor,
    pub levels: Vec<Room>,
    last_serial: i64,
}

#[derive(Clone, Debug)]
pub struct Room {
    pub serial: i64,
    /// Its file in Tiled. LDtk's levels are named by their order.
    path: String,
    /// Whether the editor is new enough to give ids.
    has_ids: bool,
    last_id: u32,
    pub things: Vec<Thing>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Thing {
    pub serial: i64,
    id: Option<u32>,
    kind: usize,
    x: usize,
}

pub fn below(rng: &mut Rng, end: usize) -> usize {
    rng.bits() as usize % end
}

impl Design {
    pub fn new(rng: &mut Rng) -> Self {
        let editor = [Editor::Tiled, Editor::Ldtk][below(rng, 2)];
        let mut design = Self { editor, levels: Vec::new(), last_serial: 0 };
        let has_ids = below(rng, 3) > 0;
        (0..3).for_each(|_| design.insert_level(rng, has_ids));
        design
    }

    pub fn path(&self) -> &'static str {
        if self.editor == Editor::Tiled { "game.world" } else { "game.ldtk" }
    }

    pub fn edit(&mut self, rng: &mut Rng) {
        let [first, second] = [(); 2].map(|()| below(rng, self.levels.len()));
        let (room, is_tiled) = (&mut self.levels[first], self.editor == Editor::Tiled);
        let [thing, other] = [(); 2].map(|()| below(rng, room.things.len()));
        let has_ids = room.has_ids;
        match below(rng, 12) {
            0 | 1 => self.insert_thing(rng, first),
            2 if room.things.len() > 1 => _ = room.things.remove(thing),
            3 => room.things[thing].x += 1,
            4 => room.things.swap(thing, other),
            5 => self.insert_level(rng, has_ids),
            6 if first != second => _ = self.levels.remove(first),
            7 => self.levels.swap(first, second),
            8 => self.levels.iter_mut().for_each(Room::give_ids),
            9 if is_tiled => room.path = format!("moved/{}", room.path),
            // A merge of two branches leaves a new object with the id of another.
            10 if is_tiled && has_ids => {
                let id = room.things[thing].id;
                self.insert_thing(rng, first);
                let things = self.levels[first].things.iter_mut();
                things.filter(|it| it.serial == self.last_serial).for_each(|it| it.id = id);
            }
            _ => {}
        }
    }

    fn insert_level(&mut self, rng: &mut Rng, has_ids: bool) {
        self.last_serial += 1;
        let (serial, position) = (self.last_serial, below(rng, self.levels.len() + 1));
        let path = format!("{serial}/{}.tmx", ["hall", "cave", "yard", "attic"][below(rng, 4)]);
        self.levels
            .insert(position, Room { serial, path, has_ids, last_id: 0, things: Vec::new() });
        (0..=below(rng, 4)).for_each(|_| self.insert_thing(rng, position));
    }

    /// There are few kinds and places, so that objects are often hard to tell apart.
    fn insert_thing(&mut self, rng: &mut Rng, level: usize) {
        self.last_serial += 1;
        let room = &mut self.levels[level];
        let thing =
            Thing { serial: self.last_serial, id: None, kind: below(rng, 2), x: below(rng, 2) };
        room.things.insert(below(rng, room.things.len() + 1), thing);
        if room.has_ids {
            room.give_ids();
        }
    }

    /// Whether a level must be known again in a later design.
    pub fn must_keep_level(&self, later: &Self, serial: i64) -> bool {
        let Some((old, new)) = self.level(serial).zip(later.level(serial)) else { return false };
        let is_named_alike = self.has_namesake(old) == later.has_namesake(new);
        self.editor == Editor::Ldtk || old.path == new.path && is_named_alike
    }

    /// Whether an object must be known again in a later design: it has an id of its own, or is unchanged.
    pub fn must_keep_thing(&self, later: &Self, serial: i64) -> bool {
        let Some(((room, old), (later_room, new))) = self.thing(serial).zip(later.thing(serial))
        else {
            return false;
        };
        let has_own_id = |room: &Room, id: Option<u32>| {
            id.is_some() && room.things.iter().filter(|it| it.id == id).count() == 1
        };
        let is_known =
            if has_own_id(room, old.id) { has_own_id(later_room, new.id) } else { old.x == new.x };
        is_known && self.must_keep_level(later, room.serial)
    }

    /// Whether a later design may be refused, since another file has taken the name of a level.
    pub fn may_refuse(&self, later: &Self) -> bool {
        let is_replaced = |old: &Room| {
            later.levels.iter().any(|it| it.file() == old.file() && it.path != old.path)
        };
        self.editor == Editor::Tiled && self.levels.iter().any(is_replaced)
    }

    fn level(&self, serial: i64) -> Option<&Room> {
        self.levels.iter().find(|it| it.serial == serial)
    }

    fn thing(&self, serial: i64) -> Option<(&Room, &Thing)> {
        self.levels
            .iter()
            .find_map(|room| Some((room, room.things.iter().find(|it| it.serial == serial)?)))
    }

    fn has_namesake(&self, room: &Room) -> bool {
        self.levels.iter().filter(|it| it.file() == room.file()).count() > 1
    }

    pub fn files(&self) -> Folder {
        let (mut folder, levels) = (Folder(Default::default()), self.levels.iter());
        let main = match self.editor {
            Editor::Ldtk => {
                json!({"levels": Vec::from_iter(levels.zip(0..).map(|(it, at)| it.ldtk(at)))})
            }
            Editor::Tiled => {
                folder = levels.clone().fold(folder, |folder, it| folder.with(&it.path, it.tmx()));
                json!({"maps": Vec::from_iter(levels.map(|it| json!({"fileName": it.path})))})
            }
        };
        folder.with(self.path(), main.to_string())
    }
}

impl Room {
    fn file(&self) -> &str {
        self.path.rsplit('/').next().unwrap()
    }

    fn give_ids(&mut self) {
        self.has_ids = true;
        for thing in self.things.iter_mut().filter(|it| it.id.is_none()) {
            self.last_id += 1;
            thing.id = Some(self.last_id);
        }
    }

    fn tmx(&self) -> String {
        let serial = |it| {
            format!(r#"<properties><property name="serial" type="int" value="{it}"/></properties>"#)
        };
        let object = |it: &Thing| {
            let (id, Thing { kind, x, .. }) = (it.id.unwrap_or(0), it);
            format!(r#"<object id="{id}" type="K{kind}" x="{x}">{}</object>"#, serial(it.serial))
        };
        let objects: String = self.things.iter().map(object).collect();
        tmx(&format!("{}<objectgroup>{objects}</objectgroup>", serial(self.serial)))
    }

    fn ldtk(&self, position: usize) -> Value {
        let fields = |it| json!([{"__identifier": "serial", "__type": "Int", "__value": it}]);
        let iid = |it| self.has_ids.then(|| format!("iid {it}"));
        let entity = |it: &Thing| {
            json!({"__identifier": format!("K{}", it.kind), "iid": iid(it.serial), "px": [it.x, 0],
                "fieldInstances": fields(it.serial)})
        };
        let entities = Vec::from_iter(self.things.iter().map(entity));
        json!({"identifier": format!("Level_{position}"), "iid": iid(self.serial), "uid": self.serial,
            "fieldInstances": fields(self.serial),
            "layerInstances": [{"__identifier": "L", "__type": "Entities", "entityInstances": entities}]})
    }
}
