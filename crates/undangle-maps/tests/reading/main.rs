//! Reading map files, through the public API.

mod damage;
mod files;
mod ldtk;
mod levels;
mod limits;
mod support;
mod tile_layers;
mod tmx;
