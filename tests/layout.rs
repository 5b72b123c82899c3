//! The files of `src` import no other in a circle, and each module imports only from those above it in `lib.rs`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use syn::{Item, UseTree, visit::Visit};

/// A module, and so a file: `["plan", "gates"]`.
type Module = Vec<String>;

#[derive(Default)]
struct Source {
    /// What each imported name stands for.
    imports: BTreeMap<String, Vec<String>>,
    /// Every path that the file mentions.
    paths: Vec<Vec<String>>,
    /// The modules that it declares, in order.
    children: Vec<String>,
}

impl Source {
    fn import(&mut self, mut path: Vec<String>, tree: &UseTree) {
        let (name, alias) = match tree {
            UseTree::Path(inner) => {
                path.push(inner.ident.to_string());
                return self.import(path, &inner.tree);
            }
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import(path.clone(), tree)),
            UseTree::Glob(_) => return,
            UseTree::Name(name) => (name.ident.to_string(), None),
            UseTree::Rename(rename) => (rename.ident.to_string(), Some(rename.rename.to_string())),
        };
        path.extend((name != "self").then_some(name));
        self.imports.insert(alias.unwrap_or_else(|| path.last().unwrap().clone()), path.clone());
        self.paths.push(path);
    }
}

impl Visit<'_> for Source {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(import) => self.import(Vec::new(), &import.tree),
            Item::Mod(module) if module.content.is_none() => self.children.push(module.ident.to_string()),
            // The only inline modules are unit tests.
            Item::Mod(_) => {}
            other => syn::visit::visit_item(self, other),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

struct Sources(BTreeMap<Module, Source>);

impl Sources {
    fn read() -> Self {
        let (mut sources, mut pending) = (BTreeMap::new(), vec![Module::new()]);
        while let Some(module) = pending.pop() {
            let stem = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module.join("/"));
            let file = [stem.join("lib.rs"), stem.join("mod.rs"), stem.with_extension("rs")];
            let text = std::fs::read_to_string(file.iter().find(|file| file.exists()).unwrap()).unwrap();
            let mut source = Source::default();
            source.visit_file(&syn::parse_file(&text).unwrap());
            pending.extend(source.children.iter().map(|child| [&module[..], std::slice::from_ref(child)].concat()));
            sources.insert(module, source);
        }
        Self(sources)
    }

    /// The file that defines the item at `path`, behind any re-exports. `None` for a module or another crate's item.
    fn definer(&self, from: &Module, path: &[String]) -> Option<Module> {
        let (first, rest) = path.split_first()?;
        let source = &self.0[from];
        match &**first {
            "crate" => self.definer(&Module::new(), rest),
            "self" => self.definer(from, rest),
            "super" => self.definer(&from[..from.len() - 1].to_vec(), rest),
            _ if source.children.contains(first) && !(rest.is_empty() && source.imports.contains_key(first)) => {
                self.definer(&[&from[..], std::slice::from_ref(first)].concat(), rest)
            }
            _ => match source.imports.get(first) {
                Some(target) if ["crate", "self", "super"].contains(&&*target[0]) => {
                    self.definer(from, &[target, rest].concat())
                }
                Some(_) => None,
                None => Some(from.clone()),
            },
        }
    }

    fn imports(&self) -> BTreeMap<Module, BTreeSet<Module>> {
        let of = |module: &Module, source: &Source| {
            source.paths.iter().filter_map(|path| self.definer(module, path)).filter(|it| it != module).collect()
        };
        self.0.iter().map(|(module, source)| (module.clone(), of(module, source))).collect()
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let imports = Sources::read().imports();
    assert!(
        imports[&vec!["plan".to_owned(), "gates".to_owned()]].contains(&vec!["plan".to_owned(), "wait".to_owned()]),
        "imports are not found"
    );
    let reaches = |from: &Module, goal: &Module| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![from]);
        while let Some(module) = pending.pop() {
            pending.extend(imports[module].iter().filter(|next| seen.insert(*next)));
        }
        seen.contains(goal)
    };
    let edges = imports.iter().flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
    let circular = edges.filter(|(from, to)| reaches(to, from));
    let circular: Vec<_> = circular.map(|(from, to)| format!("{} -> {}", from.join("/"), to.join("/"))).collect();
    assert!(circular.is_empty(), "{circular:#?}");
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let sources = Sources::read();
    let layer = |module: &Module| sources.0[&Module::new()].children.iter().position(|it| Some(it) == module.first());
    let is_test = |module: &Module| module.is_empty() || module.iter().any(|part| part == "tests");
    for (from, targets) in sources.imports().iter().filter(|(from, _)| !is_test(from)) {
        let below: Vec<_> = targets.iter().filter(|to| layer(to) > layer(from)).collect();
        assert!(below.is_empty(), "{from:?} imports {below:?}");
    }
}
