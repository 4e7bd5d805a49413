//! `import`: adopting what other tools installed, and the rules that people wrote in CLAUDE.md.
//!
//! The other tools' files are only read. Whatever cannot be carried over becomes a warning.

use serde_json::Value;

use super::finder::Selection;
use super::load::LanguagePin;
use super::sync::Transaction;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::name::{Scope, is_same_name};
use crate::base::path::RelPath;
use crate::base::{format, text};
use crate::formats::address::{Address, github_url};
use crate::formats::claude_md::{self, HandRule, Instructions};
use crate::formats::definition::Namespace;
use crate::formats::manifest::Host;
use crate::formats::manifest::dependency::OFFICIAL;
use crate::formats::manifest::origin::{Place, Repo};
use crate::formats::manifest::range::Range;
use crate::formats::manifest::spec::Spec;
use crate::formats::yaml;
use crate::link::{Linked, by_name, report};
use crate::sys::fs;

/// The rules in `text` that are about an agent or skill, and not prose that happens to hold an arrow.
pub(super) fn rules_about_agents(text: &str, linked: &Linked) -> Vec<HandRule> {
    let mut rules = claude_md::hand_rules(text);
    let known = if rules.is_empty() {
        Default::default()
    } else {
        report::known_names(linked)
    };
    let is_known = |name: &str| known.iter().any(|(_, known)| is_same_name(known, name));
    // `Explore -> Plan` and `research -> plan` are how people describe their way of working.
    let is_defined = |name: &str| {
        is_known(name)
            && linked
                .own(Scope::Builtin, Namespace::Agents, name)
                .is_none()
    };
    rules.retain(|rule| {
        let may_be_called = is_known(&rule.name) || rule.name.contains(['-', ':']);
        is_defined(&rule.name)
            || may_be_called && rule.arms.iter().any(|arm| is_defined(&arm.target))
    });
    rules
}

impl Transaction<'_> {
    pub(crate) fn import(&mut self) -> Result<()> {
        self.import_enabled_plugins()?;
        if self.project.scope == Scope::Project {
            self.import_apm()?;
            self.import_skills_lock()?;
        }
        self.import_rules()?;
        if self.editor.changed().is_none()
            && self.instructions.is_none()
            && self.report.diagnostics.is_empty()
        {
            self.report.diagnostics.push(Diagnostic::note(Code::Todo, "there is nothing new to import from `enabledPlugins`, `apm.yml`, `skills-lock.json` or CLAUDE.md"));
        }
        Ok(())
    }

    /// Makes one edit, or none and a warning if it does not solve.
    fn carry(&mut self, what: &str, edit: impl FnOnce(&mut Self) -> Result<()>) -> bool {
        let (editor, edits, named) = (
            self.editor.clone(),
            self.report.edits.len(),
            self.named.clone(),
        );
        let Err(error) = edit(self).and_then(|()| self.resolve()) else {
            return true;
        };
        (self.editor, self.named) = (editor, named);
        self.report.edits.truncate(edits);
        self.report.diagnostics.extend(
            error
                .context(format!("{what} was not carried over"))
                .into_warnings(),
        );
        false
    }

    fn left_behind(&mut self, message: String, hint: &str) {
        self.report
            .diagnostics
            .push(Diagnostic::warning(Code::Todo, message).hint(hint));
    }

    fn json(&self, path: &std::path::Path) -> Result<Value> {
        fs::read_bytes(path)?.map_or(Ok(Value::Null), |bytes| {
            format::json(&bytes, &self.project.show(path))
        })
    }

    fn import_enabled_plugins(&mut self) -> Result<()> {
        let (root, settings) = (
            self.project.root.clone(),
            self.json(&self.project.claude_dir().join("settings.json"))?,
        );
        let known = self.json(
            &self
                .project
                .settings
                .claude_dir
                .join("plugins")
                .join("known_marketplaces.json"),
        )?;
        for (id, _) in settings["enabledPlugins"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(id, on)| **on == true && !id.ends_with("@skills-dir"))
        {
            let market = id.split_once('@').map_or("", |(_, market)| market);
            let source = [&settings["extraKnownMarketplaces"], &known]
                .map(|all| &all[market]["source"])
                .into_iter()
                .find(|source| source.is_object());
            self.carry(&format!("the plugin `{id}`"), |it| {
                it.add_marketplace(market, source.unwrap_or(&Value::Null))?;
                it.add(id, &Selection::default(), &root)
            });
        }
        Ok(())
    }

    /// Adds the marketplace that Claude Code's settings describe as `source`, unless it is known.
    fn add_marketplace(&mut self, name: &str, source: &Value) -> Result<()> {
        if name == OFFICIAL || self.editor.has("registries", name) {
            return Ok(());
        }
        let Some(address) = ["repo", "url", "path"]
            .into_iter()
            .find_map(|key| source[key].as_str())
        else {
            bail!(Code::Todo, "nothing says where its marketplace is"; "add it with `skillpm registry add {name} <SOURCE>`")
        };
        let reference = source["ref"]
            .as_str()
            .map(|reference| format!("#{reference}"))
            .unwrap_or_default();
        self.add_registry(
            Some(name),
            &format!("{address}{reference}"),
            &self.project.root.clone(),
        )
    }

    fn import_apm(&mut self) -> Result<()> {
        let Some(source) = fs::read_text(&self.project.root.join("apm.yml"))? else {
            return Ok(());
        };
        let Some(apm) = yaml::parse_mapping(&source).map(Value::from) else {
            bail!(Code::Todo, "`apm.yml` is not valid YAML"; "mend it, then run the command again")
        };
        let root = self.project.root.clone();
        for entry in apm["dependencies"]["apm"].as_array().into_iter().flatten() {
            match (entry.as_str(), entry["git"].as_str()) {
                (Some(spec), _) => self.carry(&format!("`{spec}`"), |it| {
                    it.add(spec, &Selection::default(), &root)
                }),
                (_, url) => self.carry(&format!("`{entry}`"), |it| {
                    it.add_folder_of(
                        url,
                        entry["ref"].as_str(),
                        entry["path"].as_str().unwrap_or_default(),
                    )
                }),
            };
        }
        let targets: Vec<_> = apm["targets"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect();
        let (hosts, others): (Vec<&str>, Vec<&str>) = targets
            .into_iter()
            .partition(|target| Host::all().any(|host| host.to_string() == *target));
        if !hosts.is_empty() && !self.editor.has("project", "hosts") {
            self.report
                .edits
                .push(("Setting", format!("the hosts to {}", hosts.join(", "))));
            self.editor
                .set(&["project"], "hosts", hosts.into_iter().collect());
        }
        let lost = [
            (!others.is_empty()).then(|| format!("the targets {}", text::quoted(&others))),
            apm["dependencies"]["mcp"]
                .as_array()
                .filter(|servers| !servers.is_empty())
                .map(|_| "its MCP servers".to_owned()),
            root.join("apm.lock.yaml")
                .exists()
                .then(|| "the commits in `apm.lock.yaml`".to_owned()),
        ];
        for lost in lost.into_iter().flatten() {
            self.report.diagnostics.push(Diagnostic::warning(
                Code::Todo,
                format!("from `apm.yml`, {lost} were not carried over"),
            ));
        }
        self.left_behind(
            "the files that apm deployed count as the project's own, and so replace the packages'"
                .to_owned(),
            "remove them with `apm uninstall`, then run `skillpm install`",
        );
        Ok(())
    }

    fn import_skills_lock(&mut self) -> Result<()> {
        let (root, lock) = (
            self.project.root.clone(),
            self.json(&self.project.root.join("skills-lock.json"))?,
        );
        for (name, entry) in lock["skills"].as_object().into_iter().flatten() {
            let file = entry["skillPath"].as_str().unwrap_or_default();
            let (source, folder) = (
                entry["source"].as_str(),
                file.rsplit_once('/').map_or("", |(folder, _)| folder),
            );
            self.carry(&format!("the skill `{name}`"), |it| {
                match (entry["sourceType"].as_str(), source) {
                    (Some("local"), Some(path)) => it.add(
                        &format!("{}/{folder}", root.join(path).display()),
                        &Selection::default(),
                        &root,
                    ),
                    _ => it.add_folder_of(
                        entry["sourceUrl"].as_str().or(source),
                        entry["ref"].as_str(),
                        folder,
                    ),
                }
            });
        }
        Ok(())
    }

    fn add_folder_of(
        &mut self,
        repository: Option<&str>,
        reference: Option<&str>,
        folder: &str,
    ) -> Result<()> {
        let Some(repository) = repository else {
            bail!(Code::Todo, "it names no repository")
        };
        let url = match Address::parse(repository) {
            Address::Path(owner_and_name) => github_url(owner_and_name),
            Address::FileUrl(_) | Address::Url(_) | Address::Scp { .. } => repository.to_owned(),
        };
        let is_range = reference.is_some_and(Range::has_operator);
        let repo = Repo {
            place: Place::git(&url, reference.filter(|_| !is_range))?,
            subdir: RelPath::new(folder)?,
        };
        let version = reference.filter(|_| is_range).map(Range::npm).transpose()?;
        self.add_found(
            Spec::Repo { repo, version },
            &Selection::default(),
            &self.project.root.clone(),
        )
    }

    fn import_rules(&mut self) -> Result<()> {
        let path = self.project.instructions_path();
        let shown = self.project.show(&path);
        let Some(bytes) = fs::read_bytes(&path)? else {
            return Ok(());
        };
        let Ok(source) = String::from_utf8(bytes) else {
            bail!(Code::Todo, "`{shown}` is not UTF-8 text"; "save it as UTF-8")
        };
        let mut file = Instructions::parse(&source, &shown)?;
        let (linked, mut rest) = (self.preview()?, file.rest.clone().unwrap_or_default());
        let mut moved = Vec::new();
        for rule in rules_about_agents(&rest, &linked) {
            let missing = rule.arms.iter().find(|arm| {
                Namespace::BOTH
                    .iter()
                    .all(|space| linked.find(*space, &arm.target).is_none())
            });
            if let Some(arm) = missing {
                self.left_behind(
                    format!(
                        "the rule for `{}` stays in `{shown}`: nothing is named `{}`",
                        rule.name, arm.target
                    ),
                    "create it, then import again",
                );
                continue;
            }
            let overrides = self.editor.manifest()?.overrides;
            let (key, mut arms) = by_name(&overrides, &rule.name)
                .map_or((rule.name.clone(), Default::default()), |(key, old)| {
                    (key.clone(), old.clone())
                });
            for arm in rule.arms {
                self.report.edits.push(("Binding", arm.describe(&key)));
                arms.set(arm);
            }
            self.editor.set_override(&key, &arms);
            for line in &rule.unread {
                let why = format!("the condition of `{line}` is not one language");
                self.left_behind(
                    format!("the rule for `{key}` stays in `{shown}`: {why}"),
                    "write it with `skillpm override --when`",
                );
            }
            moved.extend(rule.unread.is_empty().then_some(rule.span));
            self.language_pin = LanguagePin::Refresh;
        }
        if !moved.is_empty() && !file.edited {
            moved
                .into_iter()
                .rev()
                .for_each(|span| rest.replace_range(span, ""));
            file.rest = Some(rest);
            self.instructions = file.render();
        }
        Ok(())
    }
}
