//! Copying all that some values reach, and later putting every object back as it was, in its place.

use std::collections::hash_map::Entry;
use std::ffi::c_int;

use rustc_hash::FxHashMap;
use undangle_lua_sys as ffi;

use crate::host::Host;
use crate::{Closure, Coroutine, Gmatch, Stack, Status, Table, Type, Val};

/// The state of some of Lua's objects at one moment. It keeps them alive until it is
/// [released](Stack::release_image).
///
/// Its content is an array with three elements for each object: the object, its copy, and one more.
///
/// | Object | Copy | Third |
/// |---|---|---|
/// | A table | Its entries | Its metatable |
/// | A variable | Its value, or for nil itself | |
/// | A closure | An array of its variables | |
/// | A coroutine | Another one | Its open variables, by slot |
/// | An iterator from `gmatch` | Its position | Whether it has matched |
#[derive(Default)]
pub struct Image {
    /// The address of the array, under which the registry has it. Nothing outside this file can reach that.
    array: usize,
    /// The index of each object in the array, by its address.
    indices: FxHashMap<usize, i64>,
}

const STRIDE: i64 = 3;

/// An image in the making. Its array is also the list of the objects that are still to be copied.
struct Copier<'a> {
    array: Table<'a>,
    indices: FxHashMap<usize, i64>,
    earlier: Option<(&'a Image, Table<'a>)>,
}

impl<'s, H: Host> Stack<'s, H> {
    /// Copies all that the entries of `roots` reach. `admit` is asked once about each table,
    /// function, variable, coroutine and object that can keep a value, and says whether to go into
    /// it. Copies that are still true are shared with the `earlier` image.
    pub fn take_image(
        &mut self,
        roots: Table<'_>,
        earlier: Option<&Image>,
        mut admit: impl FnMut(&mut Stack<'_, H>, Val<'_>) -> bool,
    ) -> Image {
        self.scope(|stack| {
            let expected = earlier.map_or(0, |it| it.indices.len());
            let array = stack.table(expected * STRIDE as usize, 0);
            let earlier = earlier.and_then(|image| Some((image, stack.array_of(image)?)));
            let indices = FxHashMap::with_capacity_and_hasher(expected, Default::default());
            let mut copier = Copier { array, indices, earlier };
            stack.visit_objects_in(roots, |stack, root| copier.meet(stack, root));

            let mut index = 1;
            while index < copier.end() {
                stack.scope(|stack| {
                    let object = stack.get_element(array, index);
                    if admit(stack, object) {
                        copier.copy(stack, object, index);
                    }
                });
                index += STRIDE;
            }
            stack.register_image(stack.address(array), array.into());
            Image { array: stack.address(array), indices: copier.indices }
        })
    }

    /// Lets an image's objects go.
    pub fn release_image(&mut self, image: Image) {
        self.scope(|stack| {
            let nil = stack.nil();
            stack.register_image(image.array, nil);
        });
    }

    /// Puts a value into the registry under a negative key, which no anchor has.
    fn register_image(&mut self, address: usize, value: Val<'_>) {
        self.copy(value);
        self.top -= 1;
        // SAFETY: the call pops the copy.
        unsafe { ffi::lua_rawseti(self.state, ffi::LUA_REGISTRYINDEX, !(address as i64)) }
    }

    fn array_of(&mut self, image: &Image) -> Option<Table<'s>> {
        // SAFETY: `pushed` makes room.
        let array = self.pushed(|state| unsafe {
            _ = ffi::lua_rawgeti(state, ffi::LUA_REGISTRYINDEX, !(image.array as i64))
        });
        self.as_table(array)
    }

    /// Pushes an object's copy and the element after it.
    fn copy_in(&mut self, image: &Image, object: Val<'_>) -> Option<[Val<'s>; 2]> {
        let index = *image.indices.get(&self.address(object))?;
        let array = self.array_of(image)?;
        Some([1, 2].map(|offset| self.get_element(array, index + offset)))
    }

    /// Pushes the entries and the metatable that a table has in an image. The entries are not to be
    /// changed.
    pub fn table_in(
        &mut self,
        image: &Image,
        table: Table<'_>,
    ) -> Option<(Table<'s>, Option<Table<'s>>)> {
        let [entries, metatable] = self.copy_in(image, table.into())?;
        Some((self.as_table(entries)?, self.as_table(metatable)))
    }

    /// Pushes the value that a variable has in an image.
    pub fn value_in(&mut self, image: &Image, variable: crate::Variable<'_>) -> Option<Val<'s>> {
        let [value, is_copied] = self.copy_in(image, variable.into())?;
        self.is_truthy(is_copied)
            .then(|| if self.type_of(value) == Type::Variable { self.nil() } else { value })
    }

    /// Pushes one of the variables that a closure has in an image.
    pub fn variable_in(
        &mut self,
        image: &Image,
        closure: Closure<'_>,
        position: usize,
    ) -> Option<crate::Variable<'s>> {
        let [variables, _] = self.copy_in(image, closure.into())?;
        let variable = self.get_element(self.as_table(variables)?, position as i64 + 1);
        self.as_variable(variable)
    }

    /// Puts each object whose address `is_wanted` back as it was. A coroutine runs no `__close`,
    /// and one that is running stays as it is.
    pub fn return_to(&mut self, image: &Image, is_wanted: impl Fn(usize) -> bool) {
        self.scope(|stack| {
            let Some(array) = stack.array_of(image) else { return };
            for index in (0..image.indices.len() as i64).map(|position| position * STRIDE + 1) {
                stack.scope(|stack| {
                    let [object, copy, third] =
                        [0, 1, 2].map(|offset| stack.get_element(array, index + offset));
                    if is_wanted(stack.address(object)) {
                        stack.put_back(object, copy, third);
                    }
                });
            }
        });
    }

    /// For an object that was not admitted, `copy` and `third` are false.
    fn put_back(&mut self, object: Val<'_>, copy: Val<'_>, third: Val<'_>) {
        if let Some((table, entries)) = self.as_table(object).zip(self.as_table(copy)) {
            if !self.is_unchanged(table, entries) {
                self.assign(table, entries);
            }
            self.set_metatable(table, self.as_table(third));
        } else if let Some(variable) = self.as_variable(object).filter(|_| self.is_truthy(third)) {
            let value = if self.type_of(copy) == Type::Variable { self.nil() } else { copy };
            self.set_variable(variable, value);
        } else if let Some((closure, variables)) = self.as_closure(object).zip(self.as_table(copy))
        {
            self.visit_pairs(variables, |stack, position, variable| {
                if let Some((position, variable)) =
                    stack.as_integer(position).zip(stack.as_variable(variable))
                {
                    stack.bind(closure, position as usize - 1, variable);
                }
            });
        } else if let Some((coroutine, copy)) =
            self.as_coroutine(object).zip(self.as_coroutine(copy))
        {
            self.put_back_coroutine(coroutine, copy, third);
        } else if let Some(position) = self.as_integer(copy) {
            self.set_gmatch(
                object,
                Gmatch { position: position as usize, has_matched: self.is_truthy(third) },
            );
        }
    }

    fn put_back_coroutine(&mut self, coroutine: Coroutine<'_>, copy: Coroutine<'_>, open: Val<'_>) {
        let Some(open) = self.as_table(open).filter(|_| self.status(coroutine) != Status::Running)
        else {
            return;
        };
        let thread = self.thread_of(coroutine);
        // SAFETY: neither is running, and nothing has had the copy since it was made.
        unsafe { ffi::assign_thread(thread, self.thread_of(copy)) };
        self.visit_pairs(open, |stack, slot, variable| {
            if let Some((slot, variable)) = stack.as_integer(slot).zip(stack.as_variable(variable))
                && !stack.is_open(variable)
            {
                // SAFETY: the variable was open in this very slot of these frames, and the slots
                // come ascending.
                unsafe { ffi::open_variable(thread, stack.object_of(variable), slot as c_int) };
            }
        });
    }
}

impl Copier<'_> {
    /// The index after the last object.
    fn end(&self) -> i64 {
        self.indices.len() as i64 * STRIDE + 1
    }

    /// Lists a value, if it is new and can have state.
    #[inline]
    fn meet(&mut self, stack: &mut Stack<'_, impl Host>, value: Val<'_>) {
        let can_have_state = match stack.type_of(value) {
            Type::Table | Type::Thread | Type::Variable => true,
            Type::Function => stack.address(value) != 0,
            Type::Object => stack.can_attach(value),
            _ => false,
        };
        let index = self.end();
        if can_have_state && let Entry::Vacant(entry) = self.indices.entry(stack.address(value)) {
            entry.insert(index);
            stack.scope(|stack| {
                let nothing = stack.boolean(false);
                (index..)
                    .zip([value, nothing, nothing])
                    .for_each(|(at, it)| stack.set_element(self.array, at, it));
            });
        }
    }

    fn copy(&mut self, stack: &mut Stack<'_, impl Host>, object: Val<'_>, index: i64) {
        let (copy, third) = if let Some(table) = stack.as_table(object) {
            self.copy_table(stack, table)
        } else if let Some(variable) = stack.as_variable(object) {
            let value = stack.value_of(variable);
            self.meet(stack, value);
            (
                if stack.is_nil(value) { stack.copy(object) } else { value },
                Some(stack.boolean(true)),
            )
        } else if let Some(closure) = stack.as_closure(object) {
            (self.copy_closure(stack, closure).into(), None)
        } else if let Some(coroutine) = stack.as_coroutine(object) {
            let Some((copy, open)) = self.copy_coroutine(stack, coroutine) else { return };
            (copy.into(), Some(open.into()))
        } else if let Some(state) = stack.as_gmatch(object) {
            (stack.integer(state.position as i64), Some(stack.boolean(state.has_matched)))
        } else {
            let kept = if stack.type_of(object) == Type::Object {
                stack.attached(object)
            } else {
                stack.native_upvalue(object, 1)
            };
            return self.meet(stack, kept);
        };
        stack.set_element(self.array, index + 1, copy);
        if let Some(third) = third {
            stack.set_element(self.array, index + 2, third);
        }
    }

    /// Pushes the table that the earlier image has as an object's copy.
    #[inline]
    fn earlier_copy<'s>(
        &self,
        stack: &mut Stack<'s, impl Host>,
        object: Val<'_>,
    ) -> Option<Table<'s>> {
        let (image, array) = self.earlier?;
        let copy = stack.get_element(array, image.indices.get(&stack.address(object))? + 1);
        stack.as_table(copy)
    }

    fn copy_table<'s>(
        &mut self,
        stack: &mut Stack<'s, impl Host>,
        table: Table<'_>,
    ) -> (Val<'s>, Option<Val<'s>>) {
        let earlier =
            self.earlier_copy(stack, table.into()).filter(|&copy| stack.is_unchanged(table, copy));
        let copy = earlier.unwrap_or_else(|| stack.shallow_copy(table));
        stack.visit_objects_in(copy, |stack, part| self.meet(stack, part));
        let metatable = stack.metatable(table).map(Val::from);
        if let Some(metatable) = metatable {
            self.meet(stack, metatable);
        }
        (copy.into(), metatable)
    }

    fn copy_closure<'s>(
        &mut self,
        stack: &mut Stack<'s, impl Host>,
        closure: Closure<'_>,
    ) -> Table<'s> {
        let earlier = self.earlier_copy(stack, closure.into());
        let variables: Vec<Val<'_>> =
            (0..).map_while(|at| stack.variable_of(closure, at)).map(Val::from).collect();
        variables.iter().for_each(|&variable| self.meet(stack, variable));
        let is_true = |&earlier: &Table<'_>| {
            (1..).zip(&variables).all(|(index, &variable)| {
                let known = stack.get_element(earlier, index);
                stack.address(known) == stack.address(variable)
            })
        };
        earlier.filter(is_true).unwrap_or_else(|| {
            let copy = stack.table(variables.len(), 0);
            (1..)
                .zip(variables)
                .for_each(|(index, variable)| stack.set_element(copy, index, variable));
            copy
        })
    }

    fn copy_coroutine<'s>(
        &mut self,
        stack: &mut Stack<'s, impl Host>,
        coroutine: Coroutine<'_>,
    ) -> Option<(Coroutine<'s>, Table<'s>)> {
        if stack.status(coroutine) == Status::Running {
            return None;
        }
        let (copy, open) = (stack.coroutine(), stack.open_variables(coroutine));
        // SAFETY: neither is running.
        unsafe { ffi::assign_thread(stack.thread_of(copy), stack.thread_of(coroutine)) };
        for slot in 1..stack.slot_count(copy) {
            stack.scope(|stack| {
                let value = stack.slot(copy, slot);
                self.meet(stack, value);
            });
        }
        Some((copy, open))
    }
}
