//! Reads Rust sources into what the rules of the architecture speak of: modules, and the items that each names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};

/// A path from the crate's root, such as `["link", "index"]`, or into another crate, such as `["std", "fs"]`.
pub type ItemPath = Vec<String>;

/// One source file, without its tests.
#[derive(Default)]
pub struct Module {
    /// What each name that a `use` brings into scope stands for, as it is written.
    imports: BTreeMap<String, ItemPath>,
    /// Every path in the code and in private imports, as it is written. A re-export is no use of an item.
    paths: BTreeSet<ItemPath>,
    /// The names of the methods that it calls.
    pub methods: BTreeSet<String>,
    /// The types to which it gives methods of their own, as they are written.
    implemented: BTreeSet<ItemPath>,
}

/// All the modules of a crate, by their paths.
pub struct Crate {
    pub modules: BTreeMap<ItemPath, Module>,
}

impl Crate {
    /// Reads the crate whose `lib.rs` is in `directory`.
    pub fn read(directory: &Path) -> Self {
        let mut modules = BTreeMap::new();
        let mut pending = vec![(ItemPath::new(), directory.join("lib.rs"))];
        while let Some((path, file)) = pending.pop() {
            let syntax = syn::parse_file(&std::fs::read_to_string(&file).unwrap()).unwrap();
            for child in child_modules(&syntax) {
                let child_path = [path.clone(), vec![child]].concat();
                let stem = directory.join(child_path.join("/"));
                let child_file = if stem.with_extension("rs").exists() {
                    stem.with_extension("rs")
                } else {
                    stem.join("mod.rs")
                };
                pending.push((child_path, child_file));
            }

            let mut module = Module::default();
            module.visit_file(&syntax);
            modules.insert(path, module);
        }
        Self { modules }
    }

    /// The items that the module at `path` uses, each by the path of its definition.
    pub fn items_used_by(&self, path: &ItemPath) -> BTreeSet<ItemPath> {
        let written = self.modules[path].paths.iter();
        written.map(|item| self.resolve(path, item)).collect()
    }

    /// The other modules of this crate whose items the module at `path` uses.
    pub fn modules_used_by(&self, path: &ItemPath) -> BTreeSet<ItemPath> {
        let mut used = BTreeSet::new();
        for mut item in self.items_used_by(path) {
            while !self.modules.contains_key(&item) {
                item.pop();
            }
            if !item.is_empty() && item != *path {
                used.insert(item);
            }
        }
        used
    }

    /// For each type, the modules that give it methods.
    pub fn implementations(&self) -> BTreeMap<ItemPath, BTreeSet<ItemPath>> {
        let mut by_type = BTreeMap::<_, BTreeSet<_>>::new();
        for (path, module) in &self.modules {
            for written in &module.implemented {
                let mut item = self.resolve(path, written);
                if item.len() == 1 {
                    item = [path.clone(), item].concat();
                }
                by_type.entry(item).or_default().insert(path.clone());
            }
        }
        by_type
    }

    /// Follows `written`, a path in the module `from`, through imports and re-exports.
    ///
    /// A path that does not start with a module or an import is returned as it is.
    fn resolve(&self, from: &ItemPath, written: &[String]) -> ItemPath {
        let mut current = from.clone();
        for (index, segment) in written.iter().enumerate() {
            let child = [current.clone(), vec![segment.clone()]].concat();
            let module = self.modules.get(&current);
            let import = module.and_then(|module| module.imports.get(segment));
            match (segment.as_str(), import) {
                ("crate", _) => current.clear(),
                ("super", _) => drop(current.pop()),
                ("self", _) => {}
                _ if self.modules.contains_key(&child) => current = child,
                (_, Some(import)) if import[0] != *segment => {
                    current = self.resolve(&current, import);
                }
                _ if index == 0 => return written.to_vec(),
                _ => current = child,
            }
        }
        current
    }
}

impl Module {
    fn add_import(&mut self, prefix: &ItemPath, tree: &syn::UseTree, is_use_of_item: bool) {
        let extended = |ident: &syn::Ident| [prefix.clone(), vec![ident.to_string()]].concat();
        let (name, path) = match tree {
            syn::UseTree::Path(step) => {
                return self.add_import(&extended(&step.ident), &step.tree, is_use_of_item);
            }
            syn::UseTree::Group(group) => {
                for item in &group.items {
                    self.add_import(prefix, item, is_use_of_item);
                }
                return;
            }
            syn::UseTree::Name(last) if last.ident == "self" => {
                (prefix[prefix.len() - 1].clone(), prefix.clone())
            }
            syn::UseTree::Name(last) => (last.ident.to_string(), extended(&last.ident)),
            syn::UseTree::Rename(last) => (last.rename.to_string(), extended(&last.ident)),
            syn::UseTree::Glob(_) => ("*".to_owned(), prefix.clone()),
        };

        if is_use_of_item {
            self.paths.insert(path.clone());
        }
        self.imports.insert(name, path);
    }
}

impl<'ast> Visit<'ast> for Module {
    fn visit_item_mod(&mut self, item: &'ast syn::ItemMod) {
        if !is_test_only(&item.attrs) {
            visit::visit_item_mod(self, item);
        }
    }

    fn visit_item_use(&mut self, item: &'ast syn::ItemUse) {
        if !is_test_only(&item.attrs) {
            let is_private = matches!(item.vis, syn::Visibility::Inherited);
            self.add_import(&ItemPath::new(), &item.tree, is_private);
        }
    }

    fn visit_item_impl(&mut self, item: &'ast syn::ItemImpl) {
        if is_test_only(&item.attrs) {
            return;
        }
        if let (None, syn::Type::Path(implemented)) = (&item.trait_, &*item.self_ty) {
            self.implemented.insert(segments(&implemented.path));
        }
        visit::visit_item_impl(self, item);
    }

    /// The path in `pub(super)` is no use of that module.
    fn visit_visibility(&mut self, _: &'ast syn::Visibility) {}

    fn visit_path(&mut self, path: &'ast syn::Path) {
        let written = segments(path);
        // A lower-case word alone may be a variable that has a module's name.
        let is_module_or_variable = written.len() == 1
            && !self.imports.contains_key(&written[0])
            && written[0].starts_with(char::is_lowercase);
        if !is_module_or_variable {
            self.paths.insert(written);
        }
        visit::visit_path(self, path);
    }

    fn visit_expr_method_call(&mut self, call: &'ast syn::ExprMethodCall) {
        self.methods.insert(call.method.to_string());
        visit::visit_expr_method_call(self, call);
    }

    /// Looks into macros whose arguments are expressions, such as `format!`.
    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        let expressions = Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
        for argument in call.parse_body_with(expressions).iter().flatten() {
            self.visit_expr(argument);
        }
    }
}

/// The names of the modules that `syntax` declares in files of their own.
fn child_modules(syntax: &syn::File) -> Vec<String> {
    let mut names = Vec::new();
    for item in &syntax.items {
        if let syn::Item::Mod(module) = item
            && module.content.is_none()
            && !is_test_only(&module.attrs)
        {
            names.push(module.ident.to_string());
        }
    }
    names
}

fn is_test_only(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        syn::Meta::List(list) => list.path.is_ident("cfg") && list.tokens.to_string() == "test",
        _ => false,
    })
}

fn segments(path: &syn::Path) -> ItemPath {
    let names = path.segments.iter();
    names.map(|segment| segment.ident.to_string()).collect()
}
