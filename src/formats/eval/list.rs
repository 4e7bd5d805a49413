//! A skill's JSON list of cases: `evals/evals.json`, or a file of trigger queries beside it.
//!
//! No program checks these files, so each thing in them has several spellings.

use serde_json::Value;

use super::case::{Case, Setup, Suite, Task};
use super::files::{self, EVALS, is_case_file};
use super::grader::{Check, Grader, Subject};
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::path::RelPath;
use crate::base::spelling::suggestion;
use crate::base::tree::Tree;
use crate::formats::definition::document::Document;
use crate::formats::package::layout::is_skill_file;

const LIST_KEYS: [&str; 4] = ["evals", "cases", "tests", "queries"];
const PROMPT_KEYS: [&str; 4] = ["prompt", "task", "question", "query"];
const EXPECTATION_KEYS: [&str; 3] = ["expectations", "assertions", "expected_behavior"];
const ANSWER_KEYS: [&str; 2] = ["expected_output", "ground_truth"];
const SENTENCE_KEYS: [&str; 4] = ["text", "description", "check", "assertion"];
const OTHER_KEYS: [&str; 4] = ["files", "should_trigger", "expected_skill", "allowed_tools"];

/// What a case may use besides the tools that need no approval, unless it says.
const DEFAULT_TOOLS: [&str; 2] = ["Write", "Edit"];

/// One file of cases.
struct List<'a> {
    tree: &'a Tree,
    path: &'a RelPath,
    /// The skill that the cases are about, if that can be told.
    skill: Option<String>,
}

/// Whether `path` is a list of cases. A trigger file has no fixed name, and is known by its key.
pub(super) fn is_list(tree: &Tree, path: &RelPath) -> bool {
    let dir = path.parent();
    let name = path.file_name().to_ascii_lowercase();
    if !name.ends_with(".json")
        || !dir.file_name().eq_ignore_ascii_case(EVALS)
        || is_case_file(&dir)
    {
        return false;
    }
    name == "evals.json"
        || files::read_text(tree, path).is_ok_and(|text| text.contains("\"should_trigger\""))
}

/// Adds each case of the list at `path` to `suite`.
pub(super) fn read_into(suite: &mut Suite, tree: &Tree, path: &RelPath) {
    let (entries, declared_skill) = match read_entries(tree, path) {
        Ok(read) => read,
        Err(error) => return suite.add(path.as_str(), path, Err(error)),
    };

    let skill = skill_at(tree, &path.parent().parent())
        .or(declared_skill)
        .or_else(|| only_skill(tree));
    let list = List { tree, path, skill };
    for (index, entry) in entries.iter().enumerate() {
        let name = list.case_name(entry, index + 1);
        suite.add(&name, path, list.read_case(entry, &name));
    }
}

/// Returns the entries of a list, and the skill that it says they are for.
fn read_entries(tree: &Tree, path: &RelPath) -> Result<(Vec<Value>, Option<String>)> {
    let whole: Value = match serde_json::from_str(&files::read_text(tree, path)?) {
        Ok(whole) => whole,
        Err(error) => bail!(Code::InvalidFile, "`{path}` is not valid JSON: {error}"),
    };
    if first_text(&whole, &PROMPT_KEYS).is_some() && !whole["evals"].is_array() {
        return Ok((vec![whole], None));
    }

    let entries = whole
        .as_array()
        .or_else(|| LIST_KEYS.iter().find_map(|key| whole[key].as_array()));
    let Some(entries) = entries else {
        bail!(
            Code::InvalidFile,
            "`{path}` is not a list of cases, and has none under `evals`"
        );
    };
    Ok((entries.clone(), first_text(&whole, &["skill_name"])))
}

/// Returns the name of the skill in `dir`, if there is one.
fn skill_at(tree: &Tree, dir: &RelPath) -> Option<String> {
    let (path, file) = tree.find(dir.join(&RelPath::trusted("SKILL.md")).as_str())?;
    let document = Document::parse(&file.bytes, path).ok()?;
    match document.name() {
        Some(name) => Some(name.to_owned()),
        None if dir.is_root() => None,
        None => Some(dir.file_name().to_owned()),
    }
}

fn only_skill(tree: &Tree) -> Option<String> {
    let mut skills = tree
        .paths()
        .filter(|path| is_skill_file(path) && !is_case_file(path));
    match (skills.next(), skills.next()) {
        (Some(only), None) => skill_at(tree, &only.parent()),
        (Some(_), Some(_)) | (None, _) => None,
    }
}

impl List<'_> {
    /// Returns `FOLDER/NAME`, where the folder is the skill's. `position` is counted from 1.
    fn case_name(&self, entry: &Value, position: usize) -> String {
        let own = match (first_text(entry, &["name", "id"]), entry["id"].as_u64()) {
            (Some(name), _) => name,
            (None, Some(id)) => format!("eval-{id}"),
            (None, None) if entry["should_trigger"].is_null() => format!("eval-{position}"),
            (None, None) => format!("trigger-{position}"),
        };
        match self.path.parent().parent().file_name() {
            "" => own,
            folder => format!("{folder}/{own}"),
        }
    }

    fn read_case(&self, entry: &Value, name: &str) -> Result<Case> {
        let Some(prompt) = first_text(entry, &PROMPT_KEYS) else {
            bail!(Code::InvalidFile, "the case has no `prompt`");
        };

        let mut graders = read_expectations(entry)?;
        graders.extend(self.read_trigger(entry)?);
        if graders.is_empty() && entry.get("expected_skill").is_some() {
            graders.push(self.trigger(entry, entry["expected_skill"].is_string()));
        }
        if graders.is_empty() {
            bail!(
                Code::InvalidFile,
                "the case has nothing to check";
                "give it `expectations`, an `expected_output` or `should_trigger`"
            );
        }

        Ok(Case {
            name: name.to_owned(),
            path: self.path.clone(),
            runs: None,
            task: Task {
                prompt,
                allowed_tools: read_tools(entry)?,
                ..Task::default()
            },
            setup: Setup {
                files: self.read_files(entry)?,
                ..Setup::default()
            },
            graders,
            warnings: self.misspelt_keys(entry),
        })
    }

    /// Lists have many keys for other programs, so only one that is nearly ours gets a warning.
    fn misspelt_keys(&self, entry: &Value) -> Vec<Diagnostic> {
        let known = [
            &PROMPT_KEYS[..],
            &EXPECTATION_KEYS,
            &ANSWER_KEYS,
            &OTHER_KEYS,
        ]
        .concat();
        let mut warnings = Vec::new();
        for key in entry
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.keys())
        {
            if let Some(near) = suggestion(key, &known)
                && entry.get(&near).is_none()
            {
                let message = format!(
                    "`{}` has the unknown key `{key}`, which is ignored",
                    self.path
                );
                let warning = Diagnostic::warning(Code::UnknownKey, message);
                warnings.push(warning.hint(format!("did you mean `{near}`?")));
            }
        }
        warnings
    }

    fn read_trigger(&self, entry: &Value) -> Result<Option<Grader>> {
        let written = &entry["should_trigger"];
        if written.is_null() {
            return Ok(None);
        }
        let Some(is_expected) = written.as_bool() else {
            bail!(
                Code::InvalidFile,
                "`should_trigger` is {written}, and not true or false"
            );
        };

        Ok(Some(self.trigger(entry, is_expected)))
    }

    fn trigger(&self, entry: &Value, is_expected: bool) -> Grader {
        let skill = first_text(entry, &["expected_skill"]).or_else(|| self.skill.clone());
        let mut grader = Grader::new("trigger", Check::Trigger { skill, is_expected });
        grader.needs_package = true;
        grader
    }

    /// Returns the case's `files`, each at the path that was written, since prompts use that.
    fn read_files(&self, entry: &Value) -> Result<Tree> {
        let evals = self.path.parent();
        let hidden = [self.path.clone()];
        let mut workspace = Tree::default();

        for item in items(&entry["files"]) {
            let Some(written) = item.as_str() else {
                bail!(
                    Code::InvalidFile,
                    "`files` holds something that is not a path"
                );
            };
            let to = RelPath::new(written)?;
            let mut from = evals.parent().join(&to);
            if !self.has(&from) && self.has(&evals.join(&to)) {
                from = evals.join(&to);
            }
            files::copy(self.tree, &from, &to, &hidden, &mut workspace)?;
        }
        Ok(workspace)
    }

    fn has(&self, path: &RelPath) -> bool {
        self.tree.get(path.as_str()).is_some() || self.tree.within(path).next().is_some()
    }
}

fn read_tools(entry: &Value) -> Result<Vec<String>> {
    let written = &entry["allowed_tools"];
    if written.is_null() {
        return Ok(DEFAULT_TOOLS.map(str::to_owned).to_vec());
    }
    match items(written).iter().map(as_text).collect() {
        Some(tools) => Ok(tools),
        None => bail!(
            Code::InvalidFile,
            "`allowed_tools` holds something that is not a tool's name"
        ),
    }
}

/// Returns a grader for each English sentence. With none, the expected answer is the one check.
fn read_expectations(entry: &Value) -> Result<Vec<Grader>> {
    let mut graders = Vec::new();
    for key in EXPECTATION_KEYS {
        for item in items(&entry[key]) {
            let Some(criteria) = as_text(item).or_else(|| first_text(item, &SENTENCE_KEYS)) else {
                bail!(
                    Code::InvalidFile,
                    "one of `{key}` is not a sentence, and has no `text`"
                );
            };
            graders.push(judged(
                format!("expectation-{}", graders.len() + 1),
                criteria,
            ));
        }
    }

    if graders.is_empty()
        && let Some(answer) = first_text(entry, &ANSWER_KEYS)
    {
        graders.push(judged("expected-output".to_owned(), answer));
    }
    Ok(graders)
}

fn judged(name: String, criteria: String) -> Grader {
    Grader::new(
        name,
        Check::Llm {
            criteria,
            subject: Subject::Work,
        },
    )
}

/// Returns the items of a list. A lone value is a list of one.
fn items(value: &Value) -> &[Value] {
    match value.as_array() {
        Some(items) => items,
        None if value.is_null() => &[],
        None => std::slice::from_ref(value),
    }
}

fn first_text(object: &Value, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| as_text(&object[key]))
}

fn as_text(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|text| !text.trim().is_empty())
        .map(str::to_owned)
}
