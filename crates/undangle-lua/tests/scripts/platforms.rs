//! What must be the same on every processor, and in every locale.

use serde::{Deserialize, Serialize};
use undangle::prelude::*;

use crate::Game;

#[derive(Reflect, Serialize, Deserialize)]
struct Reading(f32, f64);

#[test]
fn the_bits_of_a_nan_reach_no_checksum_and_no_text() {
    let checksums = [1.0_f64, -1.0].map(|sign| {
        let nan = f64::NAN.copysign(sign);
        let mut game = Game::with(|options| options.deterministic = true);
        game.world.spawn((Reading(nan as f32, nan),));
        game.scripts.set_global(&game.world, "nan", &nan).unwrap();
        game.run(
            r#"assert(tostring(nan) == "nan" and ("%.1f %g"):format(nan, nan) == "nan nan")
               assert(string.pack(">df", nan, nan) == "\x7f\xf8\0\0\0\0\0\0\x7f\xc0\0\0")
               storage.list = { nan }"#,
        );
        game.world.checksum().unwrap()
    });
    assert_eq!(checksums[0], checksums[1]);
}

#[test]
fn mathematics_has_the_digits_of_one_library() {
    let mut game = Game::new();
    game.run("function all(x) return { math.sin(x), math.tan(x), math.exp(x), math.log(x), x ^ 1.3 } end");
    for step in 1..2000 {
        let x = f64::from(step) * 0.0137;
        let found: [f64; 5] = game.scripts.call(&mut game.world, "all", (x,)).unwrap();
        assert_eq!(
            found,
            [libm::sin(x), libm::tan(x), libm::exp(x), libm::log(x), libm::pow(x, 1.3)]
        );
    }
}

#[test]
#[ignore = "it sets the locale of the whole process, which .ci/platforms supplies"]
fn the_locale_changes_nothing() {
    Game::with(|options| options.system_access = true).run(
        r#"assert(os.setlocale("de_DE"))
           assert(tostring(1.5) == "1.5" and tostring(2.0) == "2.0" and 0.25 .. "" == "0.25")
           assert(("%5.2f %g %a %q"):format(1.5, 1.5, 1.5, 1.5) == " 1.50 1.5 0x1.8p+0 0x1.8p+0")
           assert(tonumber(" 1.5 ") == 1.5 and tonumber("1,5") == nil and load("return 1.5e1")() == 15)
           assert("B" < "a" and ("\xe4"):upper() == "\xe4" and not ("\xe4"):find("%a"))"#,
    );
}
