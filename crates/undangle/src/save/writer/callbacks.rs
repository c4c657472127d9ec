//! The section of named timers, listeners and tasks.

use std::collections::BTreeMap;

use super::Writer;
use crate::lifetime::{SavedCallback, Trigger};
use crate::save::Data;
use crate::save::encoder::Source;
use crate::save::strangers::StrangePayload;
use crate::save::wire::trigger;
use crate::site::Site;
use crate::{Error, Payload, Result, Scope};

pub(in crate::save) const WITHOUT_A_NAME: &str = "with a function in place of a handler's name";

/// A line for each place that has made any of these callbacks, which are given by kind and site.
pub(in crate::save) fn list_callbacks(
    callbacks: impl IntoIterator<Item = (&'static str, Site)>,
    fault: &str,
) -> impl Iterator<Item = String> {
    let mut counts = BTreeMap::new();
    for (noun, site) in callbacks {
        *counts.entry((site.file(), site.line(), noun)).or_insert(0) += 1;
    }
    counts.into_iter().map(move |((file, line, noun), count)| {
        let what = if count == 1 { format!("a {noun}") } else { format!("{count} {noun}s") };
        format!("{what} from {file}:{line}, {fault}")
    })
}

impl Writer<'_> {
    pub(super) fn write_callbacks(&mut self) -> Result<()> {
        let (named, unnamed) = self.world.saved_callbacks(self.is_prefab.then_some(&self.members));
        self.skipped.extend(list_callbacks(unnamed, WITHOUT_A_NAME));

        let extensions = self.world.extensions.saved_names();
        self.encoder.output.count(named.len());
        for SavedCallback { owner, site, handler, trigger, data } in named {
            self.write_scope(Some(owner));
            self.encoder.output.text(&*handler);
            self.write_trigger(&trigger);
            let (extension, source, data) = self.payload(&*data, &extensions);
            self.encoder.output.text(extension);
            self.sites.push(site);
            let noun = trigger.noun();
            let blame = move |error: Error| {
                error.in_field("data").context(format_args!("the {noun} from {site}"))
            };
            self.tables.write_root(&mut self.encoder, source, data, blame)?;
        }
        Ok(())
    }

    fn write_scope(&mut self, scope: Option<Scope>) {
        let code = match scope {
            None => 0,
            Some(Scope::World) => 1,
            Some(Scope::Entity(entity)) => 2 + self.encoder.number(entity),
        };
        self.encoder.output.number(code);
    }

    fn write_trigger(&mut self, trigger: &Trigger) {
        let output = &mut self.encoder.output;
        match trigger {
            Trigger::Timer { due, repeat: None } => {
                output.byte(trigger::AFTER);
                output.float(*due);
            }
            Trigger::Timer { due, repeat: Some(repeat) } => {
                output.byte(trigger::EVERY);
                [*due, repeat.start, repeat.period, repeat.periods]
                    .into_iter()
                    .for_each(|it| output.float(it));
            }
            Trigger::Listener { source, event } => {
                output.byte(trigger::EVENT);
                output.text(&**event);
                self.write_scope(*source);
            }
            Trigger::Task => output.byte(trigger::TASK),
        }
    }

    /// The data, with the name of the extension that it is from, if any.
    fn payload<'a>(
        &mut self,
        payload: &'a dyn Payload,
        extensions: &'a [(usize, String)],
    ) -> (&'a str, Source, Result<Data>) {
        if let Some(StrangePayload { extension, data }) = payload.downcast_ref() {
            return (extension, None, Ok(data.clone()));
        }
        for (extension, name) in extensions {
            if let Some(data) = self.tables.saver(*extension).payload(self.world, payload) {
                return (name, Some(*extension), data);
            }
        }
        ("", None, payload.to_value(self.world).map(Data::from))
    }
}
