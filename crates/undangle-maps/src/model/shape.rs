//! Outlines.

/// The outline of an [`Object`](crate::Object) or a [`Collider`](crate::Collider). LDtk has only rectangles.
///
/// ```
/// # use undangle_maps::Map;
/// # let file = r#"
/// #     <map orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8">
/// #       <objectgroup><object id="1"><polyline points="0,0 16,0"/></object></objectgroup>
/// #     </map>"#;
/// # let map = Map::read("cellar.tmx", "", &|_| Ok(file.into()))?;
/// let patrol = &map.levels()[0].objects[0].shape;
/// assert_eq!(patrol.name(), "polyline");
/// assert_eq!(patrol.points(), [(0.0, 0.0), (16.0, 0.0)]);
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// A rectangle of the whole width and height.
    Rectangle,
    /// The ellipse that fits its width and height.
    Ellipse,
    /// A rectangle whose short sides are half circles.
    Capsule,
    /// Only a position.
    Point,
    /// A closed line through these points, which are relative to the object's position.
    Polygon(Vec<(f64, f64)>),
    /// An open line through these points, such as a patrol route.
    Polyline(Vec<(f64, f64)>),
    /// A rectangle with this text in it.
    Text(String),
}

impl Shape {
    /// Returns the word for it in [`Placed::shape`](crate::Placed::shape).
    pub fn name(&self) -> &'static str {
        match self {
            Self::Rectangle => "rectangle",
            Self::Ellipse => "ellipse",
            Self::Capsule => "capsule",
            Self::Point => "point",
            Self::Polygon(_) => "polygon",
            Self::Polyline(_) => "polyline",
            Self::Text(_) => "text",
        }
    }

    /// Returns the corners of a polygon or a polyline, and none for any other.
    pub fn points(&self) -> &[(f64, f64)] {
        match self {
            Self::Polygon(points) | Self::Polyline(points) => points,
            _ => &[],
        }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}
