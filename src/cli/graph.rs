//! Drawing who calls whom, for a terminal or as Mermaid.

use std::collections::BTreeSet;

use serde_json::json;

use super::Shell;
use super::args::ScopeArgs;
use crate::base::diagnostic::Result;
use crate::base::text::one_line;
use crate::link::BindingRule;
use crate::link::report::CallNode;
use crate::ops::inspect;
use crate::ops::load::{self, LinkRequest};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Tree,
    Mermaid,
}

impl Shell {
    pub(super) fn graph(
        &self,
        name: Option<&str>,
        format: Format,
        scope: &ScopeArgs,
    ) -> Result<()> {
        let linked = load::link(&self.project(scope)?, &LinkRequest::on_branch())?;
        self.warn_of_unreadable(&linked);

        let roots = inspect::graph(&linked, name)?;
        match format {
            _ if self.json => self.terminal.json(&json!({"roots": roots})),
            Format::Mermaid => self.terminal.print(&mermaid(&roots)),
            Format::Tree if roots.is_empty() => self.nothing(
                "nothing installed calls an agent or a skill",
                "see what there is with `skillpm list`",
            ),
            Format::Tree => self
                .terminal
                .print(&roots.iter().map(tree).collect::<Vec<_>>().join("\n\n")),
        }
    }
}

pub(super) fn tree(root: &CallNode) -> String {
    fn draw(node: &CallNode, (first, rest): (String, String), lines: &mut Vec<String>) {
        let target = match (&node.bound_to, node.rule) {
            (Some(winner), _)
                if *winner == node.name || winner.ends_with(&format!(":{}", node.name)) =>
            {
                String::new()
            }
            (Some(winner), _) => format!(" -> {winner}"),
            (None, None) => String::new(),
            (None, Some(BindingRule::Fallback)) => " -> the main agent".to_owned(),
            (None, Some(_)) => " -> UNBOUND".to_owned(),
        };
        lines.push(format!(
            "{first}{}",
            one_line(
                &format!("{} {}{target} ({})", node.kind, node.name, node.detail),
                200
            )
        ));
        for (index, call) in node.calls.iter().enumerate() {
            let (branch, below) = if index + 1 == node.calls.len() {
                ("└── ", "    ")
            } else {
                ("├── ", "│   ")
            };
            draw(
                call,
                (format!("{rest}{branch}"), format!("{rest}{below}")),
                lines,
            );
        }
    }
    let mut lines = Vec::new();
    draw(root, Default::default(), &mut lines);
    lines.join("\n")
}

fn mermaid(roots: &[CallNode]) -> String {
    #[derive(Default)]
    struct Chart {
        keys: Vec<String>,
        lines: Vec<String>,
        edges: BTreeSet<String>,
    }
    fn add(node: &CallNode, parent: &str, chart: &mut Chart) -> usize {
        let label = node.bound_to.clone().unwrap_or_else(|| {
            if node.rule.is_some() {
                format!("{} (unbound)", node.name)
            } else {
                format!("step {}", node.name)
            }
        });
        let key = format!(
            "{} {label} {}",
            node.kind,
            if node.rule.is_some() { "" } else { parent }
        );
        let id = chart
            .keys
            .iter()
            .position(|known| *known == key)
            .unwrap_or_else(|| {
                let (open, close) = if node.kind == "agent" {
                    ("([", "])")
                } else {
                    ("[", "]")
                };
                chart.lines.push(format!(
                    "  n{}{open}\"{}\"{close}",
                    chart.keys.len(),
                    escaped(&label)
                ));
                chart.keys.push(key.clone());
                chart.keys.len() - 1
            });
        for call in &node.calls {
            let renamed = call.bound_to.as_ref().filter(|winner| {
                !winner.ends_with(&format!(":{}", call.name)) && **winner != call.name
            });
            let (to, label) = (
                add(call, &key, chart),
                renamed
                    .map(|_| format!("|\"as {}\"|", escaped(&call.name)))
                    .unwrap_or_default(),
            );
            chart.edges.insert(format!("  n{id} -->{label} n{to}"));
        }
        id
    }
    let mut chart = Chart::default();
    for root in roots {
        add(root, "", &mut chart);
    }
    ["flowchart LR".to_owned()]
        .into_iter()
        .chain(chart.lines)
        .chain(chart.edges)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Text that Mermaid shows as it is, inside quotes.
fn escaped(text: &str) -> String {
    one_line(text, 80)
        .chars()
        .map(|c| {
            if "\"#<>&`|%".contains(c) {
                format!("#{};", u32::from(c))
            } else {
                c.to_string()
            }
        })
        .collect()
}
