//! A map's properties as the values of a world.

use std::convert::Infallible;

use undangle::reflect::Value;
use undangle::{Result, Uid, World};

use crate::{Fields, Map, Properties, Property};

impl Map {
    /// Copies the properties of one of its levels, layers or objects, with handles of `world` for
    /// links.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_maps::{Map, Placed};
    /// # let file = r#"
    /// #     <map orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8">
    /// #       <properties><property name="exit" type="object" value="1"/></properties>
    /// #       <objectgroup><object id="1" type="Door" x="8"/></objectgroup>
    /// #     </map>"#;
    /// # let map = Map::read("cellar.tmx", "", &|_| Ok(file.into()))?;
    /// # let mut world = World::new();
    /// #[derive(serde::Deserialize)]
    /// struct Room { exit: Entity }
    ///
    /// // The level's own field `exit` is a link to a door.
    /// let map = map.add_to(&mut world)?;
    /// world.load_level("cellar")?;
    /// let room: Room = map.resolve(&mut world, &map.levels()[0].fields)?.read()?;
    /// assert_eq!(world.get::<Placed>(room.exit)?.kind, "Door");
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn resolve(&self, world: &mut World, properties: &Properties) -> Result<Fields> {
        fields(properties, &mut |uid| self.link(world, uid))
    }

    /// The same for one property.
    pub(super) fn value(&self, world: &mut World, property: &Property) -> Result<Value> {
        value(property, &mut |uid| self.link(world, uid))
    }

    fn link(&self, world: &mut World, uid: Uid) -> Result<Value> {
        match self.find_object(uid) {
            Some(_) => world.refer(uid).map(Value::Entity),
            None => world.refer_to_missing(uid).map(Value::Entity),
        }
    }
}

impl Properties {
    /// Copies them with no world, as for a tile's, which have no links. A link becomes the text of
    /// its target's id; [`Map::resolve`] gives a handle. [`Properties`] has an example.
    pub fn to_fields(&self) -> Fields {
        let Ok(fields) = fields::<Infallible>(self, &mut |uid| Ok(Value::Text(uid.to_string())));
        fields
    }
}

/// Gives the value for a link.
type Linker<'a, E> = &'a mut dyn FnMut(Uid) -> Result<Value, E>;

fn fields<E>(properties: &Properties, link: Linker<E>) -> Result<Fields, E> {
    let given = properties.iter().filter(|(_, property)| **property != Property::Null);
    let field = |(name, property): (&str, _)| Ok((name.to_owned(), value(property, link)?));
    given.map(field).collect::<Result<_, E>>().map(Fields)
}

fn value<E>(property: &Property, link: Linker<E>) -> Result<Value, E> {
    Ok(match property {
        Property::Null => Value::Nil,
        Property::Bool(boolean) => Value::Bool(*boolean),
        Property::Int(number) => Value::Int((*number).into()),
        Property::Float(number) => Value::Float(*number),
        Property::Text(text) => Value::Text(text.clone()),
        Property::Link(uid) => link(*uid)?,
        Property::List(items) => {
            Value::List(items.iter().map(|item| value(item, link)).collect::<Result<_, E>>()?)
        }
        Property::Record(record) => {
            let Fields(fields) = fields(record, link)?;
            Value::Map(fields.into_iter().map(|(name, value)| (Value::Text(name), value)).collect())
        }
    })
}
