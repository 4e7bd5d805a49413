//! `.claude/skillpm-links.txt`, which lists the links that skillpm made: a link cannot say so itself.

use std::collections::BTreeSet;

use crate::base::path::RelPath;

/// Where the record is, from the project's root.
pub(crate) const FILE: &str = ".claude/skillpm-links.txt";

const HEADING: &str = "# The links that skillpm made for `[project] folders`. It removes no other.";
const PLUGINS: &str = ".claude/skills";

/// A link from a folder of the project to the plugins at its root.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FolderLink {
    pub(crate) folder: RelPath,
    /// The one plugin that it leads to. With `None`, it leads to the directory of them all.
    pub(crate) plugin: Option<String>,
}

impl FolderLink {
    /// Returns the link from `folder` to all the plugins.
    pub(crate) fn to_all(folder: &RelPath) -> Self {
        Self {
            folder: folder.clone(),
            plugin: None,
        }
    }

    /// Returns where the link is, from the project's root.
    pub(crate) fn path(&self) -> RelPath {
        self.folder.join(&self.destination())
    }

    /// Returns where it leads, from the project's root.
    pub(crate) fn destination(&self) -> RelPath {
        match &self.plugin {
            Some(plugin) => RelPath::trusted(format!("{PLUGINS}/{plugin}")),
            None => RelPath::trusted(PLUGINS),
        }
    }

    /// Returns what the link holds: the way to its destination, from the directory that it is in.
    pub(crate) fn target(&self) -> String {
        let depth = self.path().parent().parts().count();
        format!("{}{}", "../".repeat(depth), self.destination())
    }

    fn parse(line: &str) -> Option<Self> {
        let (folder, rest) = line.strip_prefix('/')?.split_once(&format!("/{PLUGINS}"))?;
        let folder = RelPath::new(folder).ok()?;
        if folder.is_root() {
            return None;
        }
        if rest.is_empty() {
            return Some(Self::to_all(&folder));
        }

        let plugin = RelPath::new(rest.strip_prefix('/')?).ok()?;
        Some(Self {
            folder,
            plugin: Some(plugin.parts().next()?.to_owned()),
        })
    }
}

/// Returns whether `text` is such a record, and not a file of the user's.
pub(crate) fn is_record(text: &str) -> bool {
    text.contains(HEADING)
}

/// Returns the links in a record. Other lines are passed over, so a merge conflict gives both sides.
pub(crate) fn parse(text: &str) -> BTreeSet<FolderLink> {
    text.lines().filter_map(FolderLink::parse).collect()
}

/// Returns the record of `links`. With no links there is no record.
pub(crate) fn render(links: &BTreeSet<FolderLink>) -> Option<String> {
    if links.is_empty() {
        return None;
    }
    let mut text = format!("{HEADING}\n");
    for link in links {
        text += &format!("/{}\n", link.path());
    }
    Some(text)
}
