//! Drawing who calls whom, as a tree of text or as a Mermaid chart.

use std::collections::BTreeSet;

use crate::base::text::one_line;
use crate::link::BindingRule;
use crate::link::report::CallNode;

/// Returns `root` and all that it calls, one to a line.
pub(super) fn text(root: &CallNode) -> String {
    let mut lines = vec![describe(root)];
    add_calls(root, "", &mut lines);
    lines.join("\n")
}

fn add_calls(caller: &CallNode, indent: &str, lines: &mut Vec<String>) {
    for (index, call) in caller.calls.iter().enumerate() {
        let is_last = index + 1 == caller.calls.len();
        let branch = if is_last { "└── " } else { "├── " };
        let below = if is_last { "    " } else { "│   " };
        lines.push(format!("{indent}{branch}{}", describe(call)));
        add_calls(call, &format!("{indent}{below}"), lines);
    }
}

fn describe(node: &CallNode) -> String {
    let target = if let Some(winner) = winner_of_another_name(node) {
        format!(" -> {winner}")
    } else if node.bound_to.is_some() || is_step(node) {
        String::new()
    } else if node.rule == Some(BindingRule::Fallback) {
        " -> the main agent".to_owned()
    } else {
        " -> UNBOUND".to_owned()
    };
    let line = format!("{} {}{target} ({})", node.kind, node.name, node.detail);
    one_line(&line, 200)
}

/// Returns the definition that `node` is bound to, unless that has the name that was called.
fn winner_of_another_name(node: &CallNode) -> Option<&str> {
    let winner = node.bound_to.as_deref()?;
    let is_namesake = winner == node.name || winner.ends_with(&format!(":{}", node.name));
    if is_namesake { None } else { Some(winner) }
}

fn is_step(node: &CallNode) -> bool {
    node.rule.is_none()
}

/// Returns a Mermaid flowchart of `roots`, in which each definition is one box.
pub(super) fn mermaid(roots: &[CallNode]) -> String {
    let mut chart = MermaidChart::default();
    for root in roots {
        chart.add(root, "");
    }

    let mut lines = vec!["flowchart LR".to_owned()];
    lines.extend(chart.boxes);
    lines.extend(chart.arrows);
    lines.join("\n")
}

/// The lines of a flowchart so far.
#[derive(Default)]
struct MermaidChart {
    /// What each box stands for. Its id is its position.
    keys: Vec<String>,
    boxes: Vec<String>,
    arrows: BTreeSet<String>,
}

impl MermaidChart {
    /// Adds `node` and all that it calls, and returns the id of its box.
    fn add(&mut self, node: &CallNode, parent_key: &str) -> usize {
        let label = match &node.bound_to {
            Some(winner) => winner.clone(),
            None if is_step(node) => format!("step {}", node.name),
            None => format!("{} (unbound)", node.name),
        };
        // Two flows may each have a step of one name.
        let owner = if is_step(node) { parent_key } else { "" };
        let key = format!("{} {label} {owner}", node.kind);
        let id = self.box_for(&key, &label, node);

        for call in &node.calls {
            let callee = self.add(call, &key);
            let caption = match winner_of_another_name(call) {
                Some(_) => format!("|\"as {}\"|", escape(&call.name)),
                None => String::new(),
            };
            self.arrows
                .insert(format!("  n{id} -->{caption} n{callee}"));
        }
        id
    }

    /// Returns the id of the box for `key`, which is drawn if it is new. An agent's is rounded.
    fn box_for(&mut self, key: &str, label: &str, node: &CallNode) -> usize {
        if let Some(id) = self.keys.iter().position(|known| known == key) {
            return id;
        }

        let id = self.keys.len();
        let label = escape(label);
        self.keys.push(key.to_owned());
        if node.kind == "agent" {
            self.boxes.push(format!("  n{id}([\"{label}\"])"));
        } else {
            self.boxes.push(format!("  n{id}[\"{label}\"]"));
        }
        id
    }
}

/// Returns `text` in a form that Mermaid shows as it is, inside quotes.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in one_line(text, 80).chars() {
        if "\"#<>&`|%".contains(character) {
            escaped += &format!("#{};", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}
