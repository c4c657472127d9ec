//! `world:save`, `world:restore`, and the calls that list and delete their files.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::UNIX_EPOCH;

use rustc_hash::FxHashMap;
use undangle::dynamic::Site;
use undangle::reflect::Value;
use undangle::{Error, ErrorKind, Result, SaveFolder, World};

use super::callback::call_back;
use super::convert::{self, record};
use super::lua_ref::LuaRef;
use super::members::world_method;
use super::save_folder::{folder, name};
use super::{baseline, changes, check, tables};
use crate::state::recording::Reading;
use crate::state::{Returns, Stack};

/// The most saves and restores that may wait. They run when the script has returned, where no budget
/// would stop a loop's worth of them.
const MAX_WAITING: usize = 64;

/// What `done` is given, as lists under their names, and what is said if there is no `done`.
struct Report {
    lists: Vec<(&'static str, Vec<String>)>,
    warnings: Vec<String>,
}

/// One call of `world:save` or `world:restore`.
struct Request {
    folder: Result<SaveFolder>,
    name: String,
    site: Site,
    done: Option<LuaRef>,
    /// Any value of the caller's VM, by which to reach that.
    scripts: LuaRef,
    /// Whether the call has returned, so that no error can be raised in it any more.
    is_late: Arc<AtomicBool>,
}

impl Request {
    /// Gives the outcome to `done`, or without that to the caller.
    fn answer(&self, world: &mut World, outcome: Result<Report>) -> Result<()> {
        let Some(done) = &self.done else {
            // An error that is raised gets its line there.
            let is_late = self.is_late.load(Relaxed);
            let report = outcome.map_err(|it| if is_late { it.context(self.site) } else { it });
            return report.map(|report| report.warnings.into_iter().for_each(|it| world.warn(it)));
        };
        if let Err(error) = call_done(world, done, outcome) {
            world.report(error.context(format_args!("the callback from {} failed", self.site)));
        }
        Ok(())
    }
}

pub(super) fn install(stack: &mut Stack<'_>) {
    world_method::<2>(stack, "save", |stack, world| defer(stack, world, save));
    world_method::<2>(stack, "restore", |stack, world| defer(stack, world, restore));
    world_method::<0>(stack, "saves", list);
    world_method::<1>(stack, "delete_save", |stack, _| {
        match stack.bindings().mode.get().permits_lasting_effects()? {
            true => folder(stack)?.delete(name(stack)?),
            false => Ok(false),
        }
    });
    world_method::<0>(stack, "checksum", |_, world| Ok(format!("{:032x}", world.checksum()?)));
}

fn save(world: &mut World, request: Request) -> Result<()> {
    let outcome = request.folder.clone().and_then(|folder| {
        let save = world.save()?;
        folder.write(&request.name, &save)?;
        let lists = vec![("skipped", save.skipped().to_vec())];
        Ok(Report { lists, warnings: save.warnings().collect() })
    });
    request.answer(world, outcome)
}

fn restore(world: &mut World, request: Request) -> Result<()> {
    let save = request.folder.clone().and_then(|folder| folder.read(&request.name));
    // What `done` does is play too. It may begin a new game where there is no save.
    baseline::around_restore(&request.scripts, world, save.as_ref().ok(), |world| {
        let save = save.as_ref().map_err(Error::clone);
        let outcome = save.and_then(|save| world.restore_at(save, request.site)).map(|report| {
            let warnings = report.warnings().collect();
            let lists = vec![
                ("skipped", Vec::new()),
                ("dropped", report.dropped),
                ("kept", report.kept),
                ("restarted", report.restarted),
            ];
            Report { lists, warnings }
        });
        request.answer(world, outcome)
    })
}

/// Has the world run `job` as soon as it can. The arguments are a save's name and `done`.
fn defer(
    stack: &mut Stack<'_>,
    world: &mut World,
    job: fn(&mut World, Request) -> Result<()>,
) -> Result<()> {
    let (name, folder, site) = (name(stack)?.to_owned(), folder(stack), stack.site());
    let done = check::optional(stack, 3, "what is called when it is done", check::function)?;
    let done = done.map(|done| LuaRef::new(stack, done));
    if done.is_none() {
        // Said now, it can be blamed on the script's line.
        folder.clone()?.path_of(&name)?;
    }
    changes::flush(stack, world);
    let ticket = stack.bindings().waiting_saves.clone();
    if Arc::strong_count(&ticket) - 1 > MAX_WAITING {
        let reason = format_args!("at most {MAX_WAITING} saves and restores may wait at once");
        return Err(Error::new(ErrorKind::Limit, reason));
    }
    let has_returned = Arc::new(AtomicBool::new(false));
    let (scripts, is_late) = (LuaRef::to_new_table(stack), has_returned.clone());
    let request = Request { folder, name, site, done, scripts, is_late };
    let deferred = world.defer(move |world| {
        drop(ticket);
        job(world, request)
    });
    has_returned.store(true, Relaxed);
    deferred
}

fn call_done(world: &mut World, done: &LuaRef, outcome: Result<Report>) -> Result<()> {
    let list =
        |(name, it): (_, Vec<_>)| (name, Value::List(it.into_iter().map(Value::Text).collect()));
    let (has_succeeded, result) = match outcome {
        Ok(report) => (true, record(report.lists.into_iter().map(list))),
        Err(error) => (false, Value::Text(error.to_string())),
    };
    call_back(done, world, |stack, world, done| {
        let arguments = [stack.boolean(has_succeeded), convert::push_value(stack, world, &result)?];
        stack.call(world, done, &arguments).map(drop)
    })
}

/// `world:saves()` returns the names, and a table with the `size` and the time `modified` of each.
fn list(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let entries = folder(stack)?.list()?;
    let names = Reading::Saves(entries.iter().map(|it| it.name.clone()).collect());
    let Reading::Saves(names) = stack.bindings().recorder.read(names) else {
        unreachable!("a reading is of the kind that was asked for")
    };
    let entries: FxHashMap<_, _> = entries.iter().map(|it| (&it.name, it)).collect();
    let details = record(names.iter().map(|name| {
        // One that a replay is told of may have gone since.
        let entry = entries.get(name);
        let modified = entry.and_then(|it| it.modified?.duration_since(UNIX_EPOCH).ok());
        let size = entry.map_or(0, |it| it.size);
        let numbers = [("size", size), ("modified", modified.unwrap_or_default().as_secs())];
        (&**name, record(numbers.map(|(name, it)| (name, Value::Int(it.into())))))
    }));
    let names = tables::push_array(stack, &names, |stack, name| stack.string(name));
    let details = convert::push_value(stack, world, &details)?;
    Ok(stack.give_all(&[names.into(), details]))
}
