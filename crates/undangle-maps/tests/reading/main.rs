//! Reading map files, through the public API.

mod damage;
mod drawing;
mod edits;
mod files;
mod identity;
mod json;
mod ldtk;
mod levels;
mod limits;
mod projects;
mod replacing;
mod support;
mod tile_layers;
mod tmx;
mod worlds;
