#![no_main]

undangle_fuzz::fuzz!(undangle_fuzz::maps::TILED_WORLD);
