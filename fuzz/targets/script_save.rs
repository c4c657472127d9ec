#![no_main]

undangle_fuzz::fuzz!(undangle_fuzz::script_save::TARGET);
