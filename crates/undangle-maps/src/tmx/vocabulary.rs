//! The elements and attributes that the `tiled` crate is shown. It never sees the others.

/// A tile's collision shapes are left out, because through them a tileset could name a template
/// that names the tileset.
pub(super) fn may_contain(parent: &str, child: &str) -> bool {
    let children: &[&str] = match parent {
        "map" => &["properties", "tileset", "layer", "objectgroup", "imagelayer", "group"],
        "group" => &["layer", "objectgroup", "imagelayer", "group"],
        "layer" => &["properties"],
        "objectgroup" => &["properties", "object"],
        "imagelayer" | "tile" => &["properties", "image"],
        "template" => &["tileset", "object"],
        "tileset" => &["image", "tileoffset", "tile"],
        "object" => &["properties", "ellipse", "capsule", "point", "polygon", "polyline", "text"],
        "properties" => &["property"],
        "property" | "item" => &["properties", "item"],
        _ => &[],
    };
    children.contains(&child)
}

pub(super) fn attributes(element: &str) -> &'static [&'static str] {
    match element {
        "map" => &[
            "version",
            "orientation",
            "width",
            "height",
            "tilewidth",
            "tileheight",
            "hexsidelength",
            "staggeraxis",
            "staggerindex",
            "skewx",
            "skewy",
        ],
        "layer" => &["name", "offsetx", "offsety", "opacity", "visible", "width", "height"],
        "group" | "objectgroup" | "imagelayer" => {
            &["name", "offsetx", "offsety", "opacity", "visible"]
        }
        "tileset" => &[
            "tilewidth",
            "tileheight",
            "tilecount",
            "columns",
            "margin",
            "spacing",
            "objectalignment",
        ],
        "tileoffset" => &["x", "y"],
        "tile" => &["id", "type", "class", "x", "y", "width", "height"],
        "image" => &["source", "width", "height"],
        "object" => {
            &["id", "name", "type", "gid", "template", "x", "y", "width", "height", "rotation"]
        }
        "polygon" | "polyline" => &["points"],
        "property" | "item" => &["name", "type", "value"],
        _ => &[],
    }
}

/// Whether an attribute holds numbers, for which the crate would also take `inf` and `NaN`.
pub(super) fn is_numeric(attribute: &str) -> bool {
    matches!(
        attribute,
        "x" | "y" | "width" | "height" | "rotation" | "offsetx" | "offsety" | "opacity" | "points"
    )
}
