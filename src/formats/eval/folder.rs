//! A case as `claude plugin eval` has it: a folder with `case.yaml`, `prompt.md` or both.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::time::Duration;

use serde_json::Value;

use super::case::{Case, Setup, Task};
use super::files::{self, EVALS, Fields, take};
use super::grader::Grader;
use super::keys::{self, EXECUTION_KEYS, TOP_KEYS};
use super::written_grader;
use crate::base::code::Code;
use crate::base::diagnostic::{Diagnostic, Result, bail};
use crate::base::path::RelPath;
use crate::base::text;
use crate::base::tree::{File, Tree};
use crate::formats::package::plugin;

pub(super) const CASE: &str = "case.yaml";
pub(super) const PROMPT: &str = "prompt.md";

/// Returns the folders of cases. One inside another is only that one's data.
pub(super) fn find(tree: &Tree) -> BTreeSet<RelPath> {
    let root = root(tree);
    let mut dirs = BTreeSet::new();
    for (path, _) in tree.within(&root) {
        if is_case_definition(path) {
            dirs.insert(path.parent());
        }
    }

    let all = dirs.clone();
    dirs.retain(|dir| {
        !all.iter()
            .any(|outer| *outer != root && dir.below(outer).is_some())
    });
    dirs
}

fn is_case_definition(path: &RelPath) -> bool {
    let name = path.file_name();
    name.eq_ignore_ascii_case(CASE) || name.eq_ignore_ascii_case(PROMPT)
}

/// Returns the folder that holds those of the cases.
pub(super) fn root(tree: &Tree) -> RelPath {
    declared_root(tree).unwrap_or_else(|| RelPath::trusted(EVALS))
}

/// Returns the folder that a plugin's manifest names in place of `evals`.
fn declared_root(tree: &Tree) -> Option<RelPath> {
    let text = files::read_text(tree, &RelPath::trusted(plugin::FILE)).ok()?;
    let manifest: Value = serde_json::from_str(&text).ok()?;
    RelPath::new(manifest["experimental"]["evals"].as_str()?).ok()
}

/// Reads the case in `dir`.
pub(super) fn read(tree: &Tree, dir: &RelPath) -> Result<Case> {
    let mut top = Fields::new();
    let mut warnings = Vec::new();
    if let Some((path, _)) = tree.find(&format!("{dir}/{CASE}")) {
        top = files::read_yaml(tree, path)?;
        warnings = keys::check(&top, path)?;
    }
    let execution = read_execution(tree, dir, &mut top)?;
    let mut context: Fields = take(&mut top, "context")?.unwrap_or_default();
    let mut ours: Fields = take(&mut top, "skillpm")?.unwrap_or_default();
    refuse_unsupported(tree, dir, &top, &context)?;

    let mut listed: Vec<Fields> = take(&mut top, "graders")?.unwrap_or_default();
    listed.extend(take::<Vec<Fields>>(&mut ours, "graders")?.unwrap_or_default());
    let name: Option<String> = take(&mut top, "name")?;
    Ok(Case {
        name: name.unwrap_or_else(|| dir.file_name().to_owned()),
        path: dir.clone(),
        runs: take(&mut top, "runs")?.map(NonZeroU32::get),
        task: read_task(execution, &mut ours)?,
        setup: read_setup(tree, dir, &mut context, &mut ours)?,
        graders: read_graders(tree, dir, listed)?,
        warnings,
    })
}

/// Takes the keys under `execution` out of `top`, and lays those of `prompt.md` over both.
fn read_execution(tree: &Tree, dir: &RelPath, top: &mut Fields) -> Result<Fields> {
    let mut execution: Fields = take(top, "execution")?.unwrap_or_default();

    if let Some((path, _)) = tree.find(&format!("{dir}/{PROMPT}")) {
        let (frontmatter, body) = files::read_markdown(tree, path)?;
        for (key, value) in frontmatter {
            if TOP_KEYS.contains(&key.as_str()) {
                top.insert(key, value);
            } else if EXECUTION_KEYS.contains(&key.as_str()) {
                execution.insert(key, value);
            } else {
                let message = format!("`{path}` has the unknown key `{key}`");
                let known = TOP_KEYS.iter().chain(&EXECUTION_KEYS);
                let error = Diagnostic::error(Code::UnknownKey, message);
                return Err(error
                    .suggest(&key, known, "remove it, or move it to `case.yaml`")
                    .into());
            }
        }
        if !body.is_empty() {
            execution.insert("prompt".to_owned(), body.into());
        }
    }
    Ok(execution)
}

/// Fails for a case that would run as something other than what its author wrote.
fn refuse_unsupported(tree: &Tree, dir: &RelPath, top: &Fields, context: &Fields) -> Result<()> {
    if let Some(version) = top.get("schema_version") {
        let version = version.to_string().replace('"', "");
        if version.split('.').next() != Some("1") {
            bail!(
                Code::NewerFormat,
                "`schema_version` is {version}, and skillpm reads 1.x"
            );
        }
    }
    if context.contains_key("history_file") {
        bail!(
            Code::UnsupportedFeature,
            "skillpm cannot start a trial from a `history_file`"
        );
    }

    let mut above = dir.clone();
    while !above.is_root() {
        if !tree.starting_with(&format!("{above}/mocks/")).is_empty() {
            bail!(
                Code::UnsupportedFeature,
                "skillpm cannot serve the MCP mocks in `{above}/mocks`"
            );
        }
        above = above.parent();
    }
    Ok(())
}

fn read_task(mut execution: Fields, ours: &mut Fields) -> Result<Task> {
    let seconds: Option<NonZeroU32> = take(&mut execution, "timeout_seconds")?;
    let env: BTreeMap<String, Value> = take(&mut execution, "env")?.unwrap_or_default();
    let args = match take(ours, "args")? {
        Some(Value::Array(words)) => words.into_iter().map(as_word).collect(),
        Some(word) => vec![as_word(word)],
        None => Vec::new(),
    };
    let task = Task {
        prompt: take(&mut execution, "prompt")?.unwrap_or_default(),
        target: take(ours, "target")?,
        args,
        model: take(&mut execution, "model")?,
        max_turns: take(&mut execution, "max_turns")?.map(NonZeroU32::get),
        timeout: seconds.map(|seconds| Duration::from_secs(seconds.get().into())),
        allowed_tools: take(&mut execution, "allowed_tools")?.unwrap_or_default(),
        disallowed_tools: take(&mut execution, "disallowed_tools")?.unwrap_or_default(),
        append_system_prompt: take(&mut execution, "append_system_prompt")?,
        env: env
            .into_iter()
            .map(|(name, value)| (name, as_word(value)))
            .collect(),
    };

    if task.target.is_none() && task.prompt.trim().is_empty() {
        bail!(
            Code::InvalidFile,
            "the case has no prompt";
            "write one in `prompt.md`, or as `execution.prompt` in `case.yaml`"
        );
    }
    if task.target.is_none() && !task.args.is_empty() {
        bail!(
            Code::InvalidFile,
            "the case has `args`, and no `target` to give them to"
        );
    }
    if let Some(name) = task.env.keys().find(|name| !name.starts_with("EVAL_")) {
        bail!(
            Code::InvalidFile,
            "`env` sets `{name}`, which does not begin with `EVAL_`"
        );
    }
    Ok(task)
}

/// Returns a value as it was typed, since YAML takes `123` for a number.
fn as_word(value: Value) -> String {
    match value.as_str() {
        Some(word) => word.to_owned(),
        None => value.to_string(),
    }
}

fn read_setup(
    tree: &Tree,
    dir: &RelPath,
    context: &mut Fields,
    ours: &mut Fields,
) -> Result<Setup> {
    let hidden = [CASE, PROMPT, "graders"].map(|name| dir.join(&RelPath::trusted(name)));
    let mut setup = Setup::default();

    if let Some(written) = take::<String>(ours, "files")? {
        let from = files::follow(dir, &written)?;
        files::copy(tree, &from, &RelPath::default(), &hidden, &mut setup.files)?;
    }
    for written in take::<Vec<String>>(context, "add_dirs")?.unwrap_or_default() {
        let from = files::follow(dir, &written)?;
        let to = from
            .below(dir)
            .unwrap_or_else(|| RelPath::trusted(from.file_name()));
        files::copy(tree, &from, &to, &hidden, &mut setup.files)?;
    }
    if let Some(written) = take::<String>(context, "scaffold_script")? {
        setup.scaffold = Some(files::read_text(tree, &files::follow(dir, &written)?)?);
    }

    if let Some(written) = take::<String>(ours, "change")? {
        let mut diff = files::read_verbatim(tree, &files::follow(dir, &written)?)?;
        // Git ends a diff's own lines with LF, so a checkout has converted it, and the files too.
        if diff
            .split('\n')
            .next()
            .is_some_and(|line| line.ends_with('\r'))
        {
            diff = text::lf(&diff).into_owned();
            setup.files = with_lf(&setup.files);
        }
        if !diff.ends_with('\n') {
            diff.push('\n');
        }
        setup.change = Some(diff);
    }
    Ok(setup)
}

fn with_lf(tree: &Tree) -> Tree {
    let mut converted = Tree::default();
    for (path, file) in tree.iter() {
        let bytes = text::lf_bytes(&file.bytes).as_ref().into();
        converted.insert(
            path.clone(),
            File {
                bytes,
                executable: file.executable,
            },
        );
    }
    converted
}

/// Reads the graders that `case.yaml` has `listed`, and then those in `graders/`.
fn read_graders(tree: &Tree, dir: &RelPath, listed: Vec<Fields>) -> Result<Vec<Grader>> {
    let mut graders = Vec::new();
    for (index, fields) in listed.into_iter().enumerate() {
        let name = format!("grader-{}", index + 1);
        graders.push(written_grader::read(tree, dir, &name, fields, "")?);
    }

    let folder = dir.join(&RelPath::trusted("graders"));
    for (path, _) in tree.within(dir) {
        if let Some(name) = path.markdown_stem()
            && path.parent().as_str().eq_ignore_ascii_case(folder.as_str())
        {
            let (fields, body) = files::read_markdown(tree, path)?;
            // A file with no frontmatter is a note.
            if !fields.is_empty() {
                graders.push(written_grader::read(tree, dir, name, fields, &body)?);
            }
        }
    }

    if graders.is_empty() {
        bail!(
            Code::InvalidFile,
            "the case has no grader";
            "add one under `graders` in `case.yaml`, or as `graders/NAME.md`"
        );
    }
    let mut names = BTreeSet::new();
    if let Some(repeated) = graders
        .iter()
        .find(|grader| !names.insert(grader.name.clone()))
    {
        bail!(
            Code::InvalidFile,
            "two graders are named `{}`",
            repeated.name
        );
    }
    Ok(graders)
}
