//! The values of a save as trees, which can be changed and written again with no regard for their meaning.
//!
//! The tags and the sections in here are those of the manual's page on the format.

use std::iter;
use std::ops::Range;

use undangle::Result;
use undangle_reflect::encoding::{Input, Output, damaged};

use crate::save::Sections;

pub mod tag {
    pub const NIL: u8 = 0;
    pub const FALSE: u8 = 1;
    pub const TRUE: u8 = 2;
    pub const WHOLE: u8 = 3;
    pub const NEGATIVE: u8 = 4;
    pub const F32: u8 = 5;
    pub const F64: u8 = 6;
    pub const TEXT: u8 = 7;
    pub const BYTES: u8 = 8;
    pub const SOME: u8 = 9;
    pub const LIST: u8 = 10;
    pub const MAP: u8 = 11;
    pub const END: u8 = 12;
    pub const RECORD: u8 = 13;
    pub const ENTITY: u8 = 14;
    pub const INSTANCE: u8 = 15;
    pub const TABLE: u8 = 16;
}

const COLUMNS: usize = 1;
const PAYLOADS: usize = 5;
const TABLES: usize = 7;
const LEGEND: usize = 9;

/// The sections that hold values.
const WITH_VALUES: Range<usize> = COLUMNS..LEGEND;

/// This is deeper than a save may be, so that the limit is tried too.
const MAX_DEPTH: usize = 300;

/// The names of a record's fields.
type Shape = Vec<String>;

/// One value. Where a variant stands for several kinds, it begins with the tag.
#[derive(Clone)]
pub enum Node {
    /// Nil or a boolean.
    Bare(u8),
    /// A whole number or a reference.
    Number(u8, u128),
    Float(f64),
    Text(u8, Vec<u8>),
    Some(Box<Node>),
    /// A list, or a map with its keys and values by turns.
    Group(u8, Vec<Node>),
    Record(Vec<(String, Node)>),
}

impl Node {
    fn read(input: &mut Input<'_>, shapes: &[Shape], depth: usize) -> Result<Self> {
        if depth > MAX_DEPTH {
            return Err(damaged("it is too deep"));
        }
        let inner = |input: &mut Input<'_>| Self::read(input, shapes, depth + 1);
        let tag = input.byte()?;
        Ok(match tag {
            tag::NIL | tag::FALSE | tag::TRUE => Self::Bare(tag),
            tag::WHOLE | tag::NEGATIVE | tag::ENTITY | tag::INSTANCE | tag::TABLE => {
                Self::Number(tag, input.number()?)
            }
            tag::F32 => Self::Float(f32::from_le_bytes(input.array()?).into()),
            tag::F64 => Self::Float(input.float()?),
            tag::TEXT | tag::BYTES => Self::Text(tag, input.list(Input::byte)?),
            tag::SOME => Self::Some(Box::new(inner(input)?)),
            tag::LIST | tag::MAP => {
                let parts = iter::from_fn(|| (!input.eat(tag::END)).then(|| inner(input)));
                Self::Group(tag, parts.collect::<Result<_>>()?)
            }
            tag::RECORD => {
                let number = usize::from(u16::from_le_bytes(input.array()?));
                let shape = shapes.get(number).ok_or_else(|| damaged("a shape is missing"))?;
                let fields = shape.iter().map(|name| Ok((name.clone(), inner(input)?)));
                Self::Record(fields.collect::<Result<_>>()?)
            }
            _ => return Err(damaged("a tag is unknown")),
        })
    }

    /// Writes the value, and adds any shape that is new.
    fn write(&self, output: &mut Output, shapes: &mut Vec<Shape>) {
        output.byte(self.tag());
        match self {
            Self::Bare(_) => {}
            Self::Number(_, number) => output.number(*number),
            Self::Float(number) => output.float(*number),
            Self::Text(_, bytes) => output.text(bytes),
            Self::Some(content) => content.write(output, shapes),
            Self::Group(_, parts) => {
                parts.iter().for_each(|part| part.write(output, shapes));
                output.byte(tag::END);
            }
            Self::Record(fields) => {
                let names = || fields.iter().map(|(name, _)| name);
                let known = shapes.iter().position(|shape| shape.iter().eq(names()));
                let number = known.unwrap_or(shapes.len());
                if known.is_none() {
                    shapes.push(names().cloned().collect());
                }
                output.raw(&(number as u16).to_le_bytes());
                fields.iter().for_each(|(_, value)| value.write(output, shapes));
            }
        }
    }

    pub fn tag(&self) -> u8 {
        match *self {
            Self::Bare(tag) | Self::Number(tag, _) | Self::Text(tag, _) | Self::Group(tag, _) => {
                tag
            }
            Self::Float(_) => tag::F64,
            Self::Some(_) => tag::SOME,
            Self::Record(_) => tag::RECORD,
        }
    }

    /// The name of a record's first field, which tells what kind of object it is.
    pub fn kind(&self) -> &str {
        match self {
            Self::Record(fields) => fields.first().map_or("", |(name, _)| name),
            _ => "",
        }
    }

    /// Lists this value and all within it, each with the name of the nearest field that it is in.
    fn list<'t>(&'t self, label: &'t str, all: &mut Vec<(&'t str, &'t Self)>) {
        all.push((label, self));
        match self {
            Self::Some(content) => content.list(label, all),
            Self::Group(_, parts) => parts.iter().for_each(|part| part.list(label, all)),
            Self::Record(fields) => fields.iter().for_each(|(name, value)| value.list(name, all)),
            _ => {}
        }
    }

    /// Finds the value that is listed after `skipped` others, and counts those off.
    fn find(&mut self, skipped: &mut usize) -> Option<&mut Self> {
        if *skipped == 0 {
            return Some(self);
        }
        *skipped -= 1;
        match self {
            Self::Some(content) => content.find(skipped),
            Self::Group(_, parts) => parts.iter_mut().find_map(|part| part.find(skipped)),
            Self::Record(fields) => fields.iter_mut().find_map(|(_, value)| value.find(skipped)),
            _ => None,
        }
    }
}

/// One item of a section: a column, a payload, or a value with a name.
struct Item {
    section: usize,
    /// What comes before its values.
    head: Vec<u8>,
    values: Vec<Node>,
}

/// A save of format 2.
pub struct Tree {
    file: Sections,
    items: Vec<Item>,
    /// The record of each of the scripts' objects, by its number.
    pub objects: Vec<Node>,
    /// What comes before the shapes in the legend.
    legend_head: Vec<u8>,
    shapes: Vec<Shape>,
}

impl Tree {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let file = Sections::of(bytes).filter(|it| it.sections.len() > LEGEND);
        let file = file.ok_or_else(|| damaged("sections are missing"))?;
        let legend = &mut Input(&file.sections[LEGEND]);
        let legend_head = bytes_taken(legend, skip_to_shapes)?;
        let shapes = legend.list(|it| it.list(|it| it.text().map(str::to_owned)))?;

        let (mut items, mut objects) = (Vec::new(), Vec::new());
        for section in WITH_VALUES.filter(|&it| it != TABLES) {
            items
                .extend(Input(&file.sections[section]).list(|it| read_item(it, section, &shapes))?);
        }
        let tables = &mut Input(&file.sections[TABLES]);
        while !tables.0.is_empty() {
            tables.number::<usize>()?;
            objects.push(Node::read(tables, &shapes, 0)?);
        }
        Ok(Self { file, items, objects, legend_head, shapes })
    }

    pub fn write(mut self) -> Vec<u8> {
        for section in WITH_VALUES {
            let (mut output, shapes) = (Output::default(), &mut self.shapes);
            if section == TABLES {
                for (number, object) in self.objects.iter().enumerate() {
                    output.count(number);
                    object.write(&mut output, shapes);
                }
            } else {
                let items: Vec<_> = self.items.iter().filter(|it| it.section == section).collect();
                output.list(items, |output, item| write_item(output, item, shapes));
            }
            self.file.sections[section] = output.0;
        }
        let mut legend = Output(self.legend_head);
        legend.list(&self.shapes, |output, shape| output.list(shape, Output::text));
        legend.count(self.objects.len());
        self.file.sections[LEGEND] = legend.0;
        self.file.join()
    }

    /// Lists every value, each with a label that those in like places share.
    pub fn nodes(&self) -> Vec<(&str, &Node)> {
        let mut all = Vec::new();
        let values = self.items.iter().flat_map(|item| &item.values);
        values.for_each(|value| value.list("a value", &mut all));
        self.objects.iter().for_each(|object| object.list(object.kind(), &mut all));
        all
    }

    /// The value at a position among the [`nodes`](Self::nodes).
    pub fn node_mut(&mut self, mut position: usize) -> Option<&mut Node> {
        let values = self.items.iter_mut().flat_map(|item| &mut item.values);
        values.chain(&mut self.objects).find_map(|root| root.find(&mut position))
    }
}

/// Returns the bytes that `read` goes over.
fn bytes_taken(
    input: &mut Input<'_>,
    read: impl FnOnce(&mut Input<'_>) -> Result<()>,
) -> Result<Vec<u8>> {
    let before = input.0;
    read(input)?;
    Ok(before[..before.len() - input.0.len()].to_vec())
}

/// Goes over the legend's absent entities and its instances.
fn skip_to_shapes(legend: &mut Input<'_>) -> Result<()> {
    legend.list(|it| if it.byte()? == 0 { Ok(()) } else { it.array::<16>().map(drop) })?;
    legend.list(|it| Ok((it.number::<u32>()?, it.text()?, it.flag()?))).map(drop)
}

fn read_item(input: &mut Input<'_>, section: usize, shapes: &[Shape]) -> Result<Item> {
    let head = bytes_taken(input, |input| {
        input.text()?;
        if section == COLUMNS {
            input.list(|run| Ok((run.number::<u32>()?, run.number::<u32>()?)))?;
        }
        Ok(())
    })?;
    if section == PAYLOADS {
        return Ok(Item { section, head, values: vec![Node::read(input, shapes, 0)?] });
    }
    let block = &mut input.block()?;
    let values = iter::from_fn(|| (!block.0.is_empty()).then(|| Node::read(block, shapes, 0)));
    Ok(Item { section, head, values: values.collect::<Result<_>>()? })
}

fn write_item(output: &mut Output, item: &Item, shapes: &mut Vec<Shape>) {
    output.raw(&item.head);
    let mut write_values = |output: &mut Output| {
        item.values.iter().for_each(|value| value.write(output, shapes));
    };
    if item.section == PAYLOADS { write_values(output) } else { output.block(write_values) }
}
