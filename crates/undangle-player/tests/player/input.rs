use undangle_player::Gamepad;

use crate::*;

const LOGGING: &str = "
    log = {}
    local function note(...) log[#log + 1] = table.concat({ ... }, ' ') end
    function undangle.keypressed(key) note('down', key) end
    function undangle.keyreleased(key) note('up', key) end
    function undangle.textinput(text) note(text) end
    function undangle.mousepressed(x, y, button) note('click', x, y, button) end
    function undangle.wheelmoved(x, y) note('wheel', x, y) end
    function undangle.gamepadpressed(pad, button) note(button, pad:getGamepadAxis('leftx')) end
    function undangle.update()
      if undangle.keyboard.isDown('a', 'left') then note('held') end
      if undangle.mouse.isDown(2) then note('drag', undangle.mouse.getPosition()) end
      if undangle.joystick.get(1):isGamepadDown('a') then note(#undangle.joystick.getJoysticks()) end
    end";

fn log_of(game: &mut Game, input: &mut Input) -> Vec<String> {
    game.scripts.set_global(&game.world, "log", &[""; 0]).unwrap();
    game.step(input.take()).unwrap();
    assert!(game.world.reports().is_empty(), "{:?}", game.world.reports());
    game.scripts.global(&game.world, "log").unwrap()
}

#[test]
fn a_tick_hears_each_event_once_and_sees_what_is_held() {
    let ((mut game, _folder), mut input) = (start(LOGGING), Input::default());
    let typed = InputEvent::TextInput("é".into());
    [press("left"), press("left"), press("x"), typed, release("x")]
        .into_iter()
        .for_each(|it| input.apply(it));
    assert_eq!(log_of(&mut game, &mut input), ["down left", "down x", "é", "up x", "held"]);
    assert_eq!(log_of(&mut game, &mut input), ["held"]);

    input.release_all();
    input.apply(InputEvent::MouseMoved(3.0, 4.0));
    input.apply(InputEvent::MousePressed(2));
    input.apply(InputEvent::MouseMoved(5.0, 6.0));
    input.apply(InputEvent::WheelMoved(0.0, 1.0));
    let expected = ["up left", "click 3.0 4.0 2", "wheel 0.0 1.0", "drag 5.0 6.0"];
    assert_eq!(log_of(&mut game, &mut input), expected);
}

#[test]
fn a_gamepad_has_buttons_and_steady_axes() {
    let ((mut game, _folder), mut input) = (start(LOGGING), Input::default());
    let mut gamepad = Gamepad::default();
    (gamepad.buttons[0], gamepad.axes[0]) = (true, 0.1);
    input.set_gamepads(vec![gamepad.clone()]);
    assert_eq!(log_of(&mut game, &mut input), ["a 0.0", "1"]);
    (gamepad.buttons[7], gamepad.axes[0]) = (true, -0.501);
    input.set_gamepads(vec![gamepad]);
    assert_eq!(log_of(&mut game, &mut input), ["start -0.5", "1"]);
    input.set_gamepads(Vec::new());
    assert_eq!(log_of(&mut game, &mut input), [""; 0]);
}

#[test]
fn callbacks_and_waits_for_keys_go_through_saves_and_edits() {
    let main = "
        function undangle.load()
          world:task(function()
            local _, event = world:wait_for(world, 'keypressed')
            undangle.update = function() storage.key = event.key end
          end)
        end
        function undangle.keyreleased() storage.ups = (storage.ups or 0) + 1 end";
    let ((mut first, folder), mut input) = (start(main), Input::default());
    let mut go_on = |game: &mut Game, event| {
        let mut next = try_start(folder.path()).unwrap();
        next.restore(&game.world.save().unwrap()).unwrap();
        input.apply(event);
        next.step(input.take()).unwrap();
        next
    };
    let mut second = go_on(&mut first, press("q"));
    second.scripts.set_global(&second.world, "storage.key", "forgotten").unwrap();
    let mut game = go_on(&mut second, release("q"));
    assert_eq!(game.scripts.global::<String>(&game.world, "storage.key").unwrap(), "q");

    write_main(folder.path(), &main.replace("+ 1", "+ 10"));
    game.reload().unwrap();
    [press("q"), release("q")].into_iter().for_each(|it| input.apply(it));
    game.step(input).unwrap();
    assert_eq!(game.scripts.global::<u32>(&game.world, "storage.ups").unwrap(), 11);
}

#[test]
fn a_misspelt_callback_gets_a_warning() {
    let folder = folder("function undangle.keypresed() end function undangle.draw() end");
    let (mut world, (sender, warnings)) = (quiet_world(), std::sync::mpsc::channel());
    world.set_warning_handler(move |warning| _ = sender.send(warning.to_string()));
    Game::new(world, folder.path(), &options()).unwrap().load(&[], None).unwrap();
    let warnings = Vec::from_iter(warnings.try_iter());
    assert!(matches!(&warnings[..], [one] if one.contains("keypresed")), "{warnings:?}");
}
