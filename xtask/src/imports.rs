//! Checks that no two modules of a crate import each other, directly or through re-exports.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{Item, ItemMod, ItemUse, UseTree};

/// The segments of a path. A module's path starts below the crate's root.
type Segments = Vec<String>;

/// What one module mentions, its child modules aside.
#[derive(Default)]
struct Module {
    /// The path behind each imported name.
    imports: BTreeMap<String, Segments>,
    /// The paths in front of a `*`.
    globs: Vec<Segments>,
    /// Every path in its imports and its code.
    paths: BTreeSet<Segments>,
}

impl Module {
    fn import(&mut self, prefix: &[String], tree: &UseTree) {
        let joined = |last: &syn::Ident| [prefix, &[last.to_string()]].concat();
        let (name, path) = match tree {
            UseTree::Path(step) => return self.import(&joined(&step.ident), &step.tree),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import(prefix, tree)),
            UseTree::Glob(_) => {
                self.paths.insert(prefix.to_vec());
                return self.globs.push(prefix.to_vec());
            }
            UseTree::Name(name) if name.ident == "self" => (prefix[prefix.len() - 1].clone(), prefix.to_vec()),
            UseTree::Name(name) => (name.ident.to_string(), joined(&name.ident)),
            UseTree::Rename(rename) => (rename.rename.to_string(), joined(&rename.ident)),
        };
        self.paths.insert(path.clone());
        self.imports.insert(name, path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, _: &ItemMod) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.import(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        // A lone name is local, or was counted with its import.
        if path.segments.len() > 1 {
            self.paths.insert(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}

/// The modules of one crate, less its tests.
#[derive(Default)]
struct Crate {
    modules: BTreeMap<Segments, Module>,
    /// The names of the types, functions and constants that each module defines.
    items: BTreeSet<Segments>,
}

impl Crate {
    /// Adds a module and those below it, whose files are in `folder`.
    fn add(&mut self, path: Segments, items: &[Item], folder: &Path) {
        let mut module = Module::default();
        for item in items {
            module.visit_item(item);
            self.items.extend(defined_name(item).map(|name| [&path[..], &[name.to_string()]].concat()));
            let Item::Mod(child) = item else { continue };
            let name = child.ident.to_string();
            if name == "tests" {
                continue;
            }
            let (below, own_folder) = ([&path[..], std::slice::from_ref(&name)].concat(), folder.join(&name));
            match &child.content {
                Some((_, items)) => self.add(below, items, &own_folder),
                None => {
                    let file = Some(own_folder.with_extension("rs")).filter(|file| file.exists());
                    self.add(below, &parsed(&file.unwrap_or(own_folder.join("mod.rs"))), &own_folder);
                }
            }
        }
        self.modules.insert(path, module);
    }

    /// The module that a path names or that defines its item, unless that is in another crate.
    fn resolve(&self, from: &[String], path: &[String], depth: usize) -> Option<Segments> {
        /// Globs may import each other, and a name may shadow the crate that it comes from.
        const DEEPEST: usize = 12;
        let Some((first, rest)) = path.split_first() else { return Some(from.to_vec()) };
        let (module, named) = (&self.modules[from], [from, std::slice::from_ref(first)].concat());
        let through = |prefix: &[String], rest: &[String]| self.resolve(from, &[prefix, rest].concat(), depth + 1);
        match first.as_str() {
            _ if depth > DEEPEST => None,
            "crate" => self.resolve(&[], rest, depth),
            "self" => self.resolve(from, rest, depth),
            "super" => self.resolve(from.split_last()?.1, rest, depth),
            _ if self.modules.contains_key(&named) => self.resolve(&named, rest, depth),
            _ if self.items.contains(&named) => Some(from.to_vec()),
            _ => match module.imports.get(first) {
                Some(import) => through(import, rest),
                None => module.globs.iter().filter(|glob| glob[0] != *first).find_map(|glob| through(glob, path)),
            },
        }
    }

    /// Siblings that import each other. A module's imports include those of the modules below it.
    fn mutual_imports(&self) -> Vec<String> {
        let mut edges = BTreeSet::new();
        for (from, module) in &self.modules {
            for to in module.paths.iter().filter_map(|path| self.resolve(from, path, 0)) {
                if let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) {
                    edges.insert((from[..=fork].join("::"), to[..=fork].join("::")));
                }
            }
        }
        let mutual = edges.iter().filter(|(a, b)| a < b && edges.contains(&(b.clone(), a.clone())));
        mutual.map(|(a, b)| format!("{a} and {b}")).collect()
    }
}

fn defined_name(item: &Item) -> Option<&syn::Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

fn parsed(file: &Path) -> Vec<Item> {
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    syn::parse_file(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display())).items
}

fn mutual_imports(root: &[Item], folder: &Path) -> Vec<String> {
    let mut modules = Crate::default();
    modules.add(Vec::new(), root, folder);
    modules.mutual_imports()
}

#[test]
fn no_two_modules_import_each_other() {
    let mut found = Vec::new();
    for entry in crate::root().join("crates").read_dir().unwrap().map(Result::unwrap) {
        let (name, folder) = (entry.file_name(), entry.path().join("src"));
        let pairs = mutual_imports(&parsed(&folder.join("lib.rs")), &folder);
        found.extend(pairs.iter().map(|pair| format!("{}: {pair}", name.display())));
    }
    found.sort();
    assert!(found.is_empty(), "these modules import each other:\n{}", found.join("\n"));
}

#[test]
fn imports_are_followed_through_re_exports_and_into_code() {
    let source = "
        pub use a::{A, Other as Renamed};
        pub use c::*;
        pub use outside::Foreign;
        mod a { pub struct A; pub struct Other; fn f() { crate::b::inner::g(); } }
        mod b { pub mod inner { use crate::Renamed; pub fn g() {} } }
        mod c { pub struct C; use super::d::{self}; }
        mod d { use crate::{A, C, Foreign}; }
        mod e { use crate::A; mod tests { use crate::f; } }
        mod f { use crate::e; }
    ";
    let found = mutual_imports(&syn::parse_file(source).unwrap().items, Path::new(""));
    assert_eq!(found, ["a and b", "c and d"]);
}
