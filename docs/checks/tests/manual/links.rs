//! Relative links lead somewhere.

use std::path::Path;

use crate::page::{Page, root};

/// As GitHub makes it.
fn anchor_of(heading: &str) -> String {
    let is_kept = |letter: &char| letter.is_alphanumeric() || " -_".contains(*letter);
    String::from_iter(heading.chars().filter(is_kept)).to_lowercase().replace(' ', "-")
}

fn resolves(page: &Page, link: &str) -> bool {
    let has = |page: &Page, anchor| page.headings.iter().any(|it| anchor_of(it) == anchor);
    let beside = |file| root().join(&page.path).with_file_name(file);
    match link.split_once('#') {
        None => beside(link).exists(),
        Some(("", anchor)) => has(page, anchor),
        Some((file, anchor)) => beside(file).is_file() && has(&Page::read(beside(file)), anchor),
    }
}

fn broken_links(page: &Page) -> Vec<String> {
    let relative = page.links.iter().filter(|link| !link.contains("://"));
    let broken = relative.filter(|link| !resolves(page, link));
    broken.map(|link| format!("{}: {link}", page.path.display())).collect()
}

#[test]
fn every_link_leads_to_its_file_and_heading() {
    assert_eq!(Vec::from_iter(Page::all().iter().flat_map(broken_links)), [""; 0]);
}

#[test]
fn a_missing_file_or_heading_is_noticed() {
    let markdown = "# It's `here`\n[a](#its-here) [b](#there) [c](saves.md#ids) [d](saves.md#none) ![e](none.png)";
    let expected = ["docs/new.md: #there", "docs/new.md: saves.md#none", "docs/new.md: none.png"];
    assert_eq!(broken_links(&Page::parse("docs/new.md", markdown)), expected);
}

#[test]
fn the_readme_leads_to_every_page() {
    let readme = Page::read("README.md");
    for page in Page::all().iter().filter(|page| page.path.starts_with("docs")) {
        let is_linked = readme.links.iter().any(|link| Path::new(link) == page.path);
        assert!(is_linked, "the README lacks {}", page.path.display());
    }
}
