//! Quoting the variables that hold directories, in a hook's command.
//!
//! Authors often leave the quotes out. The shell then splits the path at a space, which it has on
//! some user's machine and not on theirs.

use tree_sitter::Node;

use crate::formats::bash;

const DIRECTORY_VARIABLES: [&str; 3] = [
    "CLAUDE_PLUGIN_ROOT",
    "CLAUDE_PLUGIN_DATA",
    "CLAUDE_PROJECT_DIR",
];

/// The kinds of node in which the shell does not split a variable's value.
const UNSPLIT_KINDS: [&str; 4] = ["string", "heredoc_body", "expansion", "variable_assignment"];

/// Returns `command` with double quotes around each of those variables that the shell would split.
///
/// A command that does not parse is returned as it is.
pub(crate) fn quote_directories(command: &str) -> String {
    if !DIRECTORY_VARIABLES
        .iter()
        .any(|name| command.contains(name))
    {
        return command.to_owned();
    }
    let Some(tree) = bash::parse(command) else {
        return command.to_owned();
    };
    if tree.root_node().has_error() {
        return command.to_owned();
    }

    let mut quoted = command.to_owned();
    // The last child is taken first, so that an insertion moves no range that is still to come.
    let mut pending = vec![tree.root_node()];
    while let Some(node) = pending.pop() {
        if is_directory_variable(node, command) && is_split(node) {
            quoted.insert(node.end_byte(), '"');
            quoted.insert(node.start_byte(), '"');
        } else {
            pending.extend(node.children(&mut node.walk()));
        }
    }
    quoted
}

fn is_directory_variable(node: Node, command: &str) -> bool {
    if !matches!(node.kind(), "expansion" | "simple_expansion") {
        return false;
    }
    let text = command.get(node.byte_range()).unwrap_or_default();
    DIRECTORY_VARIABLES.contains(&text.trim_matches(['$', '{', '}']))
}

fn is_split(node: Node) -> bool {
    for ancestor in std::iter::successors(node.parent(), Node::parent) {
        if ancestor.kind() == "command_substitution" {
            return true;
        }
        if UNSPLIT_KINDS.contains(&ancestor.kind()) {
            return false;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directory_that_would_be_split_is_quoted() {
        for (command, expected) in [
            ("${ROOT}/a.sh", r#""${ROOT}"/a.sh"#),
            (
                "é $ROOT/a ${ROOT} >$ROOT/b",
                r#"é "$ROOT"/a "${ROOT}" >"$ROOT"/b"#,
            ),
            (r#"echo "$(cat $ROOT/a)""#, r#"echo "$(cat "$ROOT"/a)""#),
        ] {
            let quoted = quote_directories(&command.replace("ROOT", "CLAUDE_PLUGIN_ROOT"));
            assert_eq!(quoted.replace("CLAUDE_PLUGIN_", ""), expected);
        }
    }

    #[test]
    fn all_else_stays_as_it_is_written() {
        for command in [
            r#"sh "${ROOT}/a" "$ROOT"/b $FLAGS"#,
            "echo '${ROOT}' $ROOTS # $ROOT",
            "A=$ROOT/lib sh",
            "cat <<END\n$ROOT\nEND",
            "echo \"$ROOT",
        ] {
            let command = command.replace("ROOT", "CLAUDE_PLUGIN_ROOT");
            assert_eq!(quote_directories(&command), command);
        }
    }
}
