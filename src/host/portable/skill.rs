//! One skill's directory, in the place that all portable hosts read.

use crate::base::name::Scope;
use crate::base::path::RelPath;
use crate::base::tree::{File, Tree};
use crate::formats::definition::document::Document;
use crate::formats::definition::{Definition, Field, Kind};
use crate::formats::package::layout::is_skill_file;
use crate::formats::package::lean;
use crate::host::git_files::protect_from_git;
use crate::host::losses::Losses;
use crate::host::profile::{ScopedDir, UserDir};
use crate::host::rewrite::{SKILL_DIR, add_files_note, replace_in_body, with_description};
use crate::link::Linked;

/// The directory that the portable hosts share.
pub(in crate::host) const SHARED_DIR: &str = ".agents";

/// Their skills' directory, below a project's root or the user's home.
const SKILLS_PATH: &str = ".agents/skills";

/// Where the portable hosts look for skills.
pub(in crate::host) const SKILLS_DIR: ScopedDir = ScopedDir {
    project: SKILLS_PATH,
    user: UserDir::Home(SKILLS_PATH),
};

/// The directory of the skill that `scope` installs as `name`, as a prompt should name it.
pub(super) fn directory(scope: Scope, name: &str) -> String {
    if scope == Scope::User {
        format!("~/{SKILLS_PATH}/{name}")
    } else {
        format!("{SKILLS_PATH}/{name}")
    }
}

/// The files of `skill`, which `scope` installs as `name` with the text `document`.
pub(super) fn files(
    linked: &Linked,
    scope: Scope,
    name: &str,
    skill: &Definition,
    mut document: Document,
) -> Tree {
    let package = linked.home_of(skill).map(|home| &*home.package);
    let mut tree = Tree::default();
    if skill.kind == Kind::Skill
        && let Some(package) = package
        && let Some(path) = skill.path()
    {
        tree = supporting_files(lean::files(package), &path.parent());
    } else {
        document = add_files_note(linked, document, skill);
    }

    document = replace_in_body(document, SKILL_DIR, &directory(scope, name));
    document = with_description(document.with(Field::Name, name), skill).normalised();
    tree.insert(RelPath::trusted("SKILL.md"), File::plain(document.text()));
    protect_from_git(package, &mut tree);
    tree
}

/// The files below `directory`, with paths from there.
///
/// No SKILL.md is among them: Codex and OpenCode would load one at any depth, even a test fixture.
fn supporting_files(package: &Tree, directory: &RelPath) -> Tree {
    let mut tree = Tree::default();
    for (path, file) in package.within(directory) {
        if let Some(inside) = path.below(directory)
            && !is_skill_file(&inside)
        {
            tree.insert(inside, file.clone());
        }
    }
    tree
}

/// Notes each field of `document`, the skill called `name`, that these hosts ignore.
pub(super) fn note_lost_fields(document: &Document, name: &str, losses: &mut Losses) {
    for field in Field::all() {
        if is_lost_in_skill(field) && document.has(field) {
            losses.add(format!("`{field}` in a skill"), name);
        }
    }
}

/// Whether a skill behaves differently here than in Claude Code if it has `field`.
fn is_lost_in_skill(field: Field) -> bool {
    match field {
        Field::AllowedTools
        | Field::DisallowedTools
        | Field::Context
        | Field::Model
        | Field::Hooks
        | Field::Effort
        | Field::Background
        | Field::UserInvocable
        | Field::Paths
        | Field::DisableModelInvocation => true,
        Field::Name
        | Field::Description
        | Field::Tools
        | Field::Skills
        | Field::MaxTurns
        | Field::InitialPrompt
        | Field::OmitClaudeMd
        | Field::Color
        | Field::Memory
        | Field::Isolation
        | Field::Agent
        | Field::ArgumentHint
        | Field::Arguments
        | Field::WhenToUse
        | Field::McpServers
        | Field::PermissionMode => false,
    }
}
