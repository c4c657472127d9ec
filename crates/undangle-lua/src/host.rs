//! Functions and methods that the host adds for scripts.

use std::any::type_name;
use std::rc::Rc;

use serde::Serialize;
use undangle::reflect::Value;
use undangle::{Entity, Reflect, Result, World};

use crate::api::{check, convert, entity, globals, proxy, stand_in};
use crate::state::mode::Mode;
use crate::state::parts::Change;
use crate::state::place::Place;
use crate::state::{OWN_CHUNK, Returns, STAND_IN, Stack, Val};
use crate::types::Signature;
use crate::{FromArguments, Scripts};

/// # Extending scripts
///
/// An error that a closure returns is raised in the script, blamed on its line. A panic passes
/// through the script, whose `pcall` cannot catch it. Closures are kept as long as the scripts
/// are, so one that captures these `Scripts` keeps them for ever; to call back into
/// scripts, keep them as a resource of the world.
impl Scripts {
    /// Adds a global function, or one inside a global table, like `audio.play`.
    ///
    /// ```
    /// # let mut world = undangle::World::new();
    /// # let scripts = undangle_lua::Scripts::new(&mut world)?;
    /// scripts.add_function("geometry.length", |_world, (x, y): (f64, f64)| Ok(x.hypot(y)))?;
    /// scripts.run(&mut world, "test.lua", "assert(geometry.length(3, 4) == 5)")?;
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn add_function<A: FromArguments, R: Serialize>(
        &self,
        name: &str,
        function: impl Fn(&mut World, A) -> Result<R> + Send + 'static,
    ) -> Result<()> {
        self.vm.access(|stack| {
            let function = host_function(stack, move |stack, world| {
                let arguments = read_arguments(stack, world, 1)?;
                function(world, arguments).and_then(|result| give_result(stack, world, &result))
            });
            globals::set_function(stack, name, function)?;
            self.additions.lock().add_function(name, Signature::of::<A, R>());
            Ok(())
        })
    }

    /// Runs Lua of the host's, which fills the global table `name`, and makes all that is then in that
    /// table a part of the runtime. Errors blame the script that has called it, and saves know its
    /// functions and tables by name. So it may keep state only in fields that it leaves unset, and must
    /// not yield. Call this before any script runs.
    ///
    /// `definitions` describe it to an editor, in place of whatever else is known of that global.
    ///
    /// ```
    /// # let mut world = undangle::World::new();
    /// # let scripts = undangle_lua::Scripts::new(&mut world)?;
    /// let source = "dice = { roll = function(sides) return math.random(sides or 6) end }";
    /// scripts.add_library(&mut world, "dice", source, "---@type { roll: fun(sides?: integer): integer }\ndice = nil")?;
    /// scripts.run(&mut world, "test.lua", "assert(dice.roll(1) == 1)")?;
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn add_library(
        &self,
        world: &mut World,
        name: &str,
        source: &str,
        definitions: &str,
    ) -> Result<()> {
        self.vm.enter(world, |stack, world| {
            let chunk = stack.compile(OWN_CHUNK, source.as_bytes())?;
            stack.call(world, chunk, &[])?;
            globals::make_library(stack, name)
        })?;
        self.additions.lock().add_library(name, definitions);
        Ok(())
    }

    /// Adds a method to every entity. It is called only on a living one. The name starts with a
    /// lower-case letter; if a later release gives entities a member of that name, the host's wins.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_lua::Scripts;
    /// struct Velocity(f32);
    ///
    /// # let mut world = World::new();
    /// # let scripts = Scripts::new(&mut world)?;
    /// scripts.add_entity_method("push", |world, entity, (force,): (f32,)| {
    ///     world.get_mut::<Velocity>(entity).map(|velocity| velocity.0 += force)
    /// })?;
    /// let barrel = world.spawn((Velocity(0.0),));
    /// scripts.run(&mut world, "kick.lua", "function kick(thing) thing:push(3) end")?;
    /// scripts.call::<()>(&mut world, "kick", (barrel,))?;
    /// assert_eq!(world.get::<Velocity>(barrel)?.0, 3.0);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn add_entity_method<A: FromArguments, R: Serialize>(
        &self,
        name: &str,
        method: impl Fn(&mut World, Entity, A) -> Result<R> + Send + 'static,
    ) -> Result<()> {
        self.vm.access(|stack| {
            let method = host_function(stack, move |stack, world| {
                let entity = check::living_receiver(stack, world)?;
                let arguments = read_arguments(stack, world, 2)?;
                method(world, entity, arguments).and_then(|it| give_result(stack, world, &it))
            });
            entity::add_method(stack, name, method)?;
            self.additions.lock().add_entity_method(name, Signature::of::<A, R>());
            Ok(())
        })
    }

    /// Adds a method to a Rust type, wherever scripts meet it: as a component, a resource or a
    /// nested field.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect)]
    /// struct Shield { hp: f32, max: f32 }
    ///
    /// # let mut world = World::new();
    /// # let scripts = undangle_lua::Scripts::new(&mut world)?;
    /// scripts.add_method("percent", |shield: &Shield, ()| Ok(100.0 * shield.hp / shield.max));
    /// scripts.run(&mut world, "test.lua", r#"
    ///     local orc = world:spawn { Shield = { hp = 1, max = 4 } }
    ///     assert(orc.Shield:percent() == 25)
    /// "#)?;
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn add_method<T: Reflect, A: FromArguments, R: Serialize>(
        &self,
        name: &str,
        method: impl Fn(&T, A) -> Result<R> + Send + 'static,
    ) {
        self.add_type_method::<T, _, _>(name, move |_, world, place, arguments| {
            place.get(world)?.downcast_ref().map(|value| method(value, arguments)).transpose()
        });
    }

    /// Adds a method that changes the value, as [`add_method`](Self::add_method) adds one that
    /// reads it.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_lua::Scripts;
    /// #[derive(Reflect)]
    /// struct Quiver { arrows: u32 }
    ///
    /// # let mut world = World::new();
    /// # let scripts = Scripts::new(&mut world)?;
    /// scripts.add_method_mut("refill", |it: &mut Quiver, (more,): (u32,)| Ok(it.arrows += more));
    /// scripts.run(&mut world, "shop.lua", "world:spawn { Quiver = {} }.Quiver:refill(12)")?;
    /// assert_eq!(world.query::<&Quiver>().single()?.arrows, 12);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn add_method_mut<T: Reflect, A: FromArguments, R: Serialize>(
        &self,
        name: &str,
        method: impl Fn(&mut T, A) -> Result<R> + Send + 'static,
    ) {
        self.add_type_method::<T, _, _>(name, move |stack, world, place, arguments| {
            let mut result = None;
            proxy::apply(stack, world, place, Change::Unknown, |world| {
                result = place.get_mut(world)?.downcast_mut().map(|value| method(value, arguments));
                Ok(())
            })?;
            result.transpose()
        });
    }

    /// Adds a method of either kind. It returns `None` if the place holds no `T`.
    fn add_type_method<T: Reflect, A: FromArguments, R: Serialize>(
        &self,
        name: &str,
        method: impl Fn(&mut Stack<'_>, &mut World, &Place, A) -> Result<Option<R>> + Send + 'static,
    ) {
        self.vm.access(|stack| {
            let method = host_function(stack, move |stack, world| {
                let wrong = |stack: &Stack<'_>| check::wrong_receiver(stack, type_name::<T>());
                let place =
                    proxy::as_place(stack, world, stack.arg(1))?.ok_or_else(|| wrong(stack))?;
                let arguments = read_arguments(stack, world, 2)?;
                let result =
                    method(stack, world, &place, arguments)?.ok_or_else(|| wrong(stack))?;
                give_result(stack, world, &result)
            });
            proxy::add_method::<T>(stack, name, method);
            self.additions.lock().add_method::<T>(name, Signature::of::<A, R>());
        });
    }

    /// Sends what scripts `print` to `output` in place of stdout, a line at a time with its newline.
    /// The text of each `io.write` comes as it is, and may be a part of a line.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_lua::Scripts;
    /// # let mut world = World::new();
    /// # let scripts = Scripts::new(&mut world)?;
    /// let (console, lines) = std::sync::mpsc::channel();
    /// scripts.set_print_handler(move |text| _ = console.send(text.to_vec()));
    /// scripts.run(&mut world, "guard.lua", "print('Halt!')")?;
    /// assert_eq!(lines.try_recv().unwrap(), b"Halt!\n");
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn set_print_handler(&self, output: impl Fn(&[u8]) + Send + 'static) {
        self.vm.access(|stack| drop(stack.bindings().print_handler.replace(Some(Rc::new(output)))));
    }
}

/// Pushes a function that runs `body`, but not for a module that is only replayed: that has called
/// it once already.
fn host_function<'s>(
    stack: &mut Stack<'s>,
    body: impl Fn(&mut Stack<'_>, &mut World) -> Result<Returns> + Send + 'static,
) -> Val<'s> {
    stack.host_function(move |stack, world| match stack.bindings().mode.get() {
        Mode::ModuleReplay => Ok(stack.give_anchored(STAND_IN)),
        _ => body(stack, world).or_else(|error| stand_in::or_fail(stack, world, error)),
    })
}

#[inline]
fn read_arguments<A: FromArguments>(
    stack: &mut Stack<'_>,
    world: &World,
    first: usize,
) -> Result<A> {
    check::at_most_arguments(stack, first, A::COUNT)?;
    A::read(world, |position| convert::to_value(stack, world, stack.arg(first + position)))
}

#[inline(always)]
fn give_result(stack: &mut Stack<'_>, world: &World, result: &impl Serialize) -> Result<Returns> {
    let value = Value::from_serde(result)?;
    let result = convert::push_value(stack, world, &value)?;
    // These own nothing, but the compiler would still call the drop code of the whole tree.
    if matches!(value, Value::Nil | Value::Bool(_) | Value::Int(_) | Value::Float(_)) {
        std::mem::forget(value);
    }
    Ok(stack.give(result))
}
