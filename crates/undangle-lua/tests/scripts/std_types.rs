//! The types of std that scripts have as strings, numbers and tables.

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use std::time::Duration;

use undangle::prelude::*;

use crate::Game;

#[test]
fn scripts_read_and_write_the_usual_types_of_std() {
    #[derive(Reflect, Debug, PartialEq)]
    struct Wand {
        key: char,
        icon: PathBuf,
        title: std::borrow::Cow<'static, str>,
        cooldown: Duration,
        reach: Range<f32>,
        damage: Option<RangeInclusive<u8>>,
        charges: std::num::NonZeroU8,
        dice: RangeInclusive<u8>,
    }

    let mut game = Game::new();
    game.run(
        r#"
        local e = world:spawn { Wand = { key = "é", cooldown = 1.5, damage = { start = 1, stop = 6 }, charges = 3 } }
        local wand = e.Wand
        same(wand.key .. wand.cooldown .. wand.damage.stop .. wand.charges, "é1.563")
        wand.icon, wand.title, wand.reach.stop, wand.damage.start = "art/wand.png", "Oak", 2.5, 2
        world:query("Wand"):fields("Wand.dice.stop"):set(e, 20)
        raises(function() wand.key = "ab" end, "one character")
        raises(function() wand.cooldown = -1 end, "not negative")
        raises(function() wand.charges = 0 end, "other than 0")
        raises(function() wand.damage.stop = 256 end, "damage.stop", "0 to 255")
        "#,
    );
    let expected = Wand {
        key: 'é',
        icon: "art/wand.png".into(),
        title: "Oak".into(),
        cooldown: Duration::from_millis(1500),
        reach: 0.0..2.5,
        damage: Some(2..=6),
        charges: 3.try_into().unwrap(),
        dice: 0..=20,
    };
    assert_eq!(game.world.query::<&Wand>().single().unwrap(), &expected);
}
