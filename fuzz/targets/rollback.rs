#![no_main]

undangle_fuzz::fuzz!(undangle_fuzz::rollback::TARGET);
