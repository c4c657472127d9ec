//! `world:save`, `world:restore`, prefabs, and the folder that their files are in.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::UNIX_EPOCH;

use undangle::dynamic::Site;
use undangle::reflect::Value;
use undangle::{Error, ErrorKind, Result, Save, SaveFolder, World};

use super::callback::Kept;
use super::check::{self, invalid};
use super::{convert, handles, world};
use crate::raw::{Returns, Stack, Type};

/// They run when the script has returned, where no budget would stop a loop's worth of them.
const MAX_WAITING: usize = 64;

/// The payload of a prefab's object. Its bytes are an attached string, which the memory limit counts.
#[derive(Clone, Copy)]
struct Prefab;

/// What `done` is given, as lists under their names, and what is said if there is no `done`.
struct Report {
    lists: Vec<(&'static str, Vec<String>)>,
    warnings: Vec<String>,
}

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Prefab>("prefab");
    world::method::<2>(stack, "save", |stack, world| defer(stack, world, save));
    world::method::<2>(stack, "restore", |stack, world| defer(stack, world, restore));
    world::method::<0>(stack, "saves", list);
    world::method::<1>(stack, "delete_save", delete);
    world::method::<0>(stack, "checksum", checksum);
    world::method::<1>(stack, "prefab", prefab);
    world::method::<2>(stack, "save_prefab", save_prefab);
    world::method::<1>(stack, "instantiate", instantiate);
}

fn folder(stack: &Stack<'_>) -> Result<SaveFolder> {
    stack
        .bindings()
        .saves
        .borrow()
        .clone()
        .ok_or_else(|| invalid("this game has no folder for saves"))
}

fn name_argument<'s>(stack: &mut Stack<'s>) -> Result<&'s str> {
    check::text(stack, stack.arg(2), "a save's name")
}

fn save(world: &mut World, folder: &SaveFolder, name: &str, _: Site) -> Result<Report> {
    let save = world.save()?;
    folder.write(name, &save)?;
    Ok(Report {
        lists: vec![("skipped", save.skipped().to_vec())],
        warnings: save.warnings().collect(),
    })
}

fn restore(world: &mut World, folder: &SaveFolder, name: &str, site: Site) -> Result<Report> {
    let report = world.restore_at(&folder.read(name)?, site)?;
    let warnings = report.warnings().collect();
    let lists = vec![("skipped", Vec::new()), ("dropped", report.dropped), ("kept", report.kept)];
    Ok(Report { lists, warnings })
}

/// `(name, done)`
fn defer(
    stack: &mut Stack<'_>,
    world: &mut World,
    job: fn(&mut World, &SaveFolder, &str, Site) -> Result<Report>,
) -> Result<Returns> {
    let (name, folder, site) = (name_argument(stack)?.to_owned(), folder(stack), stack.site());
    let done =
        check::optional(stack, stack.arg(3), "what is called when it is done", check::function)?;
    let done = done.map(|done| Kept::new(stack, done));
    if done.is_none() {
        // Said now, it can be blamed on the script's line.
        folder.clone()?.path_of(&name)?;
    }
    let ticket = take_ticket(stack)?;
    let has_returned = Arc::new(AtomicBool::new(false));
    let is_late = has_returned.clone();
    let deferred = world.defer(move |world| {
        drop(ticket);
        let outcome = folder.and_then(|folder| job(world, &folder, &name, site));
        let Some(done) = done else {
            // An error that is raised gets its line there.
            let blame =
                |error: Error| if is_late.load(Relaxed) { error.context(site) } else { error };
            return outcome
                .map_err(blame)
                .map(|report| report.warnings.into_iter().for_each(|it| world.warn(it)));
        };
        if let Err(error) = call_done(world, &done, outcome) {
            world.report(error.context(format_args!("the callback from {site} failed")));
        }
        Ok(())
    });
    has_returned.store(true, Relaxed);
    deferred.map(|()| Returns::NOTHING)
}

fn take_ticket(stack: &Stack<'_>) -> Result<Arc<()>> {
    let waiting = &stack.bindings().waiting_saves;
    if Arc::strong_count(waiting) > MAX_WAITING {
        let reason = format_args!("at most {MAX_WAITING} saves and restores may wait at once");
        return Err(Error::new(ErrorKind::Limit, reason));
    }
    Ok(waiting.clone())
}

fn call_done(world: &mut World, done: &Kept, outcome: Result<Report>) -> Result<()> {
    let list = |(name, items): (&str, Vec<String>)| {
        (Value::Text(name.to_owned()), Value::List(items.into_iter().map(Value::Text).collect()))
    };
    let (has_succeeded, result) = match outcome {
        Ok(report) => (true, Value::Map(report.lists.into_iter().map(list).collect())),
        Err(error) => (false, Value::Text(error.to_string())),
    };
    done.call_back(world, |stack, world, done| {
        let arguments = [stack.boolean(has_succeeded), convert::push_value(stack, world, &result)?];
        stack.call(world, done, &arguments).map(drop)
    })
}

/// Returns the names, and a table with the `size` and the time `modified` of each.
fn list(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let entries = folder(stack)?.list()?;
    let (names, details) = (stack.table(entries.len(), 0), stack.table(0, entries.len()));
    for (index, entry) in (1..).zip(entries) {
        let since_epoch = entry.modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        stack.scope(|stack| {
            let (name, detail) = (stack.string(&entry.name), stack.table(0, 2));
            for (field, number) in
                [("size", entry.size), ("modified", since_epoch.unwrap_or_default().as_secs())]
            {
                let number = stack.integer(number as i64);
                stack.set_field(detail, field, number);
            }
            stack.set_element(names, index, name);
            stack.set(details, name, detail);
        });
    }
    Ok(stack.give_all(&[names.into(), details.into()]))
}

fn delete(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let was_there = folder(stack)?.delete(name_argument(stack)?)?;
    Ok(stack.give_boolean(was_there))
}

fn checksum(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let checksum = stack.string(format!("{:032x}", world.checksum()?));
    Ok(stack.give(checksum))
}

fn prefab_argument(stack: &mut Stack<'_>, world: &mut World, position: usize) -> Result<Save> {
    let prefab =
        world.save_prefab(check::entity(stack, stack.arg(position), "a prefab's root")?)?;
    prefab.warnings().for_each(|warning| world.warn(warning));
    Ok(prefab)
}

/// `world:prefab(root)`
fn prefab(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let prefab = prefab_argument(stack, world, 2)?;
    let (bytes, object) = (stack.string(prefab.bytes()), stack.object(Prefab));
    stack.attach(object, bytes);
    stack.enforce_memory_limit()?;
    Ok(stack.give(object))
}

/// `world:save_prefab(name, root)`
fn save_prefab(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (folder, name) = (folder(stack)?, name_argument(stack)?);
    folder.write(name, &prefab_argument(stack, world, 3)?).map(|()| Returns::NOTHING)
}

/// `world:instantiate(prefab or name)`
fn instantiate(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let given = stack.arg(2);
    let prefab = match stack.as_object(given) {
        Some(Prefab) => {
            let bytes = stack.attached(given);
            Save::from_bytes(stack.as_bytes(bytes).unwrap_or_default())?
        }
        None if stack.type_of(given) == Type::String => {
            folder(stack)?.read(name_argument(stack)?)?
        }
        None => {
            return Err(check::mismatch(
                stack,
                given,
                "what is instantiated",
                "a prefab or its name",
            ));
        }
    };
    stack.ensure_room_in(world)?;
    let root = world.instantiate(&prefab)?;
    let handle = handles::push_handle(stack, world, root);
    Ok(stack.give(handle))
}
