//! Files, folders and standard input, as YAML documents.

use std::{
    cell::OnceCell,
    collections::HashSet,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_saphyr::{NonFiniteFloatPolicy, Spanned, UserMessageFormatter};
use walkdir::{DirEntry, WalkDir};

use super::outline::Outline;
use crate::cli::style::inert;

/// For all input together.
const MAX_MEBIBYTES: usize = 16;
const MAX_BYTES: usize = MAX_MEBIBYTES << 20;
/// The keys and values in one file, and how many of them may come from aliases.
const MAX_NODES: usize = 2_000_000;
const MAX_ALIASED_NODES: usize = 250_000;

pub struct Source {
    pub name: String,
    text: String,
    /// Made only when there is a mistake to point at.
    outlines: OnceCell<Vec<Spanned<Outline>>>,
}

pub fn read(paths: &[PathBuf]) -> anyhow::Result<Vec<Source>> {
    let (mut sources, mut seen, mut room) = (Vec::new(), HashSet::new(), MAX_BYTES);
    for path in paths {
        if path == Path::new("-") {
            sources.push(Source::read("<stdin>".to_owned(), std::io::stdin(), &mut room)?);
            continue;
        }
        let mut walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted);
        while let Some(entry) = walk.next() {
            let entry = match entry {
                // Editors and build tools leave links that lead nowhere. A link to a folder above has nothing new.
                Err(error) if error.depth() > 0 && error.path().is_some_and(is_stray) => continue,
                Err(error) if error.loop_ancestor().is_some() => continue,
                entry => entry.with_context(|| format!("cannot read {}", path.display()))?,
            };
            let file = entry.path();
            // What can be reached in several ways counts once.
            let is_new = seen.insert(file.canonicalize().unwrap_or_else(|_| file.to_owned()));
            if entry.file_type().is_dir() && !is_new {
                walk.skip_current_dir();
            }
            if entry.file_type().is_dir() || !is_new {
                continue;
            }
            let name = inert(&file.display().to_string());
            let content = File::open(file).with_context(|| format!("cannot read {name}"))?;
            sources.push(Source::read(name, content, &mut room)?);
        }
    }
    Ok(sources)
}

/// Whatever was named, and below it the folders and manifests that are not hidden.
fn is_wanted(entry: &DirEntry) -> bool {
    let is_manifest = entry.file_type().is_file() && has_manifest_extension(entry.path());
    entry.depth() == 0 || (!is_hidden(entry.path()) && (entry.file_type().is_dir() || is_manifest))
}

fn has_manifest_extension(path: &Path) -> bool {
    ["yaml", "yml", "json"].iter().any(|extension| path.extension().unwrap_or_default().eq_ignore_ascii_case(extension))
}

/// Whether a path that cannot be read would not have been wanted.
fn is_stray(path: &Path) -> bool {
    is_hidden(path) || (path.is_symlink() && !path.exists() && !has_manifest_extension(path))
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

impl Source {
    fn read(name: String, content: impl Read, room: &mut usize) -> anyhow::Result<Self> {
        let mut bytes = Vec::new();
        content.take(*room as u64 + 1).read_to_end(&mut bytes).with_context(|| format!("cannot read {name}"))?;
        *room = (room.checked_sub(bytes.len()))
            .with_context(|| format!("{name}: the input is over the limit of {MAX_MEBIBYTES} MiB"))?;
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(!is_malformed, "{name}: the text is not UTF-8; save it as that");
        // Files that were joined into one have a byte order mark at the start of each.
        Ok(Self { name, text: text.replace("\n\u{feff}", "\n"), outlines: OnceCell::new() })
    }

    /// The documents that are not empty.
    pub fn documents(&self) -> anyhow::Result<Vec<Value>> {
        self.parse()
    }

    /// The line of `path` in a document, or of as much of the path as is there.
    pub fn line(&self, document: usize, path: &str) -> u64 {
        let outlines = self.outlines.get_or_init(|| self.parse().unwrap_or_default());
        outlines.get(document).map_or(1, |root| root.value.line(path).unwrap_or(root.defined.line()))
    }

    fn parse<T: DeserializeOwned>(&self) -> anyhow::Result<Vec<T>> {
        let options = serde_saphyr::options! {
            budget: serde_saphyr::budget! {
                max_documents: MAX_NODES,
                max_nodes: MAX_NODES,
                max_events: 2 * MAX_NODES,
                max_total_scalar_bytes: 2 * MAX_BYTES,
                // Allow many aliases of one anchor: a fleet's file may use one for every cluster.
                enforce_alias_anchor_ratio: false,
            },
            alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIASED_NODES },
            // As kubectl reads them.
            legacy_octal_numbers: true,
            non_finite_float_policy: NonFiniteFloatPolicy::AsString,
            // The neighbouring lines could be a Secret's.
            with_snippet: false,
        };
        serde_saphyr::from_multiple_with_options(&self.text, options).map_err(|error| {
            let line = error.location().map(|at| format!(":{}", at.line())).unwrap_or_default();
            anyhow!("{}{line}: {}", self.name, inert(&error.render_with_formatter(&UserMessageFormatter)))
        })
    }
}
