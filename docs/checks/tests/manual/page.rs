//! Reading a page of Markdown.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A page shows no traceback, and two spaces for a tab. Its handles have the serial 1, as in the
/// first world of a process.
pub fn as_on_a_page(text: &str) -> String {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    let pieces = text.lines().next().unwrap_or_default().split_inclusive(['(', ')']);
    let shown =
        pieces.map(|piece| match piece.strip_suffix(')').and_then(|it| it.split_once('v')) {
            Some((slot, serial)) if is_number(slot) && is_number(serial) => format!("{slot}v1)"),
            _ => piece.replace('\t', "  "),
        });
    shown.collect()
}

#[derive(Default)]
pub struct Page {
    /// From the root of the repository.
    pub path: PathBuf,
    pub headings: Vec<String>,
    /// Those of pictures too.
    pub links: Vec<String>,
    pub blocks: Vec<Block>,
    /// The pieces of code in the first column of its tables.
    pub entries: Vec<String>,
}

pub struct Block {
    /// As `file:line`.
    pub place: String,
    pub language: String,
    pub code: String,
}

impl Page {
    /// The README, the manual, and the examples' READMEs.
    pub fn all() -> Vec<Self> {
        let paths_in = |folder: &'static str| {
            let entries = fs::read_dir(root().join(folder)).unwrap();
            entries.map(move |entry| Path::new(folder).join(entry.unwrap().file_name()))
        };
        let manual = paths_in("docs").chain(paths_in("docs/guide"));
        let manual = manual.filter(|path| path.extension().is_some_and(|it| it == "md"));
        let examples = paths_in("examples").map(|folder| folder.join("README.md"));
        let examples = examples.filter(|path| root().join(path).exists());
        manual.chain(examples).chain(["README.md".into()]).map(Self::read).collect()
    }

    pub fn read(path: impl AsRef<Path>) -> Self {
        Self::parse(&path, &fs::read_to_string(root().join(&path)).unwrap())
    }

    pub fn parse(path: impl AsRef<Path>, markdown: &str) -> Self {
        let mut page = Self { path: path.as_ref().to_owned(), ..Self::default() };
        // What has been read since the last heading or block began.
        let mut text = String::new();
        let (mut language, mut is_first_column) = (String::new(), false);

        for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.headings.push(text.clone()),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    language = match kind {
                        CodeBlockKind::Fenced(language) => language.into_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::End(TagEnd::CodeBlock) => {
                    let line = markdown[..range.start].matches('\n').count() + 1;
                    let place = format!("{}:{line}", page.path.display());
                    page.blocks.push(Block {
                        place,
                        language: language.clone(),
                        code: text.clone(),
                    });
                }
                Event::Start(Tag::TableRow) => is_first_column = true,
                Event::End(TagEnd::TableCell) => is_first_column = false,
                Event::Code(code) if is_first_column => page.entries.push(code.into_string()),
                Event::Text(piece) | Event::Code(piece) => text.push_str(&piece),
                _ => {}
            }
        }
        page
    }
}
