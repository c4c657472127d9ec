//! Imports point down: no modules use one another in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use syn::visit::Visit;
use syn::{Item, ItemUse, UseTree, Visibility};
use walkdir::WalkDir;

/// The names that lead from a crate's root to a module or an item.
type Names = Vec<String>;

/// Stands for what a parent module defines itself.
const PARENT: &str = "(parent)";

/// The paths that one file mentions.
#[derive(Default)]
struct Mentions {
    used: Vec<Names>,
    /// What `pub use` passes on, by the name that it gets.
    exported: BTreeMap<String, Names>,
}

impl Mentions {
    fn add_tree(&mut self, tree: &UseTree, mut path: Names, is_export: bool) {
        let (last, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_tree(&step.tree, path, is_export);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|it| self.add_tree(it, path.clone(), is_export));
            }
            UseTree::Glob(_) => return self.used.push(path),
            UseTree::Name(it) => (&it.ident, &it.ident),
            UseTree::Rename(it) => (&it.ident, &it.rename),
        };
        path.push(last.to_string());
        match is_export {
            true => _ = self.exported.insert(name.to_string(), path),
            false => self.used.push(path),
        }
    }
}

impl Visit<'_> for Mentions {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_tree(&item.tree, Names::new(), !matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.used.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }

    /// `pub(in path)` uses nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}

/// One file of a crate.
struct Module {
    path: Names,
    children: BTreeSet<String>,
    mentions: Mentions,
}

impl Module {
    fn read(source: &Path, file: &Path) -> Self {
        let relative = file.strip_prefix(source).unwrap().with_extension("");
        let mut path: Names = relative.iter().map(|it| it.to_str().unwrap().to_owned()).collect();
        path.pop_if(|last| ["mod", "lib", "main"].contains(&last.as_str()));
        let syntax = syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap();
        let children = syntax.items.iter().filter_map(|item| match item {
            Item::Mod(module) if module.content.is_none() => Some(module.ident.to_string()),
            _ => None,
        });
        let mut mentions = Mentions::default();
        mentions.visit_file(&syntax);
        Self { path, children: children.collect(), mentions }
    }

    /// Where a path leads, from the crate's root. `None` if it leaves the crate.
    fn resolve(&self, path: &[String]) -> Option<Names> {
        let mut resolved = self.path.clone();
        let is_local = ["crate", "super", "self"].contains(&path[0].as_str());
        for name in path {
            match name.as_str() {
                "crate" => resolved.clear(),
                "super" => _ = resolved.pop(),
                "self" => {}
                _ => resolved.push(name.clone()),
            }
        }
        (is_local || self.children.contains(&path[0])).then_some(resolved)
    }

    /// Which child a path from the crate's root leads into, also by way of a re-export.
    fn child_at(&self, path: &[String]) -> Option<&str> {
        let name = path.strip_prefix(&self.path[..])?.first().map_or(PARENT, String::as_str);
        match (self.children.get(name), self.mentions.exported.get(name)) {
            (Some(child), _) => Some(child),
            (_, Some(origin)) => self.child_at(&self.resolve(origin)?),
            _ => Some(PARENT),
        }
    }
}

/// Each circle among the children of the module `parent`, as the uses that make it.
fn circles(source: &Path, parent: &[&str]) -> Vec<String> {
    let files = WalkDir::new(source).into_iter().map(|entry| entry.unwrap().into_path());
    let files = files.filter(|file| file.extension().is_some_and(|it| it == "rs"));
    let modules: Vec<Module> = files.map(|file| Module::read(source, &file)).collect();
    let parent = modules.iter().find(|module| module.path == parent).unwrap();

    let mut graph = DiGraphMap::<&str, ()>::new();
    for module in &modules {
        let Some(user) = parent.child_at(&module.path) else { continue };
        let exported = module.mentions.exported.values().filter(|_| user != PARENT);
        for path in module.mentions.used.iter().chain(exported) {
            if let Some(used) = module.resolve(path).and_then(|it| parent.child_at(&it))
                && used != user
            {
                graph.add_edge(user, used, ());
            }
        }
    }
    let uses_within = |circle: Vec<&str>| {
        let uses = graph.all_edges().filter(|(a, b, ())| circle.contains(a) && circle.contains(b));
        let uses: BTreeSet<_> = uses.map(|(user, used, ())| format!("{user} > {used}")).collect();
        Vec::from_iter(uses).join(", ")
    };
    tarjan_scc(&graph).into_iter().filter(|it| it.len() > 1).map(uses_within).collect()
}

fn crates() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../crates"))
}

#[test]
fn no_crate_has_a_circle_among_its_top_level_modules() {
    let mut found = Vec::new();
    for entry in fs::read_dir(crates()).unwrap().map(Result::unwrap) {
        let circles = circles(&entry.path().join("src"), &[]);
        found.extend(circles.iter().map(|it| format!("{}: {it}", entry.file_name().display())));
    }
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn the_lua_api_has_no_circle() {
    let found = circles(&crates().join("undangle-lua/src"), &["api"]);
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_circle_is_found_through_folders_and_re_exports() {
    let source = tempfile::tempdir().unwrap();
    fs::create_dir(source.path().join("low")).unwrap();
    for (file, text) in [
        ("lib.rs", "mod high; mod low; mod other; pub use high::Tower;"),
        ("high.rs", "use super::{low::deep::Cellar, other};"),
        ("other.rs", ""),
        ("low/mod.rs", "pub mod deep;"),
        ("low/deep.rs", "pub struct Cellar(crate::Tower);"),
    ] {
        fs::write(source.path().join(file), text).unwrap();
    }
    assert_eq!(circles(source.path(), &[]), ["high > low, low > high"]);
}
