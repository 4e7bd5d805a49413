//! What commands say about a link. Each is a function of a [`Linked`](super::Linked).

mod advice;
mod also;
mod baselines;
mod entries;
mod explain;
mod files;
mod graph;
mod hidden_edits;
mod names;
mod orphans;
mod policy;
mod problems;
mod rebound;
mod required;
mod saved_edits;
mod unmatched;

pub(crate) use self::advice::{advice, preload_tokens, replacements};
pub(crate) use self::also::{broken_beside, misplaced_also, not_started_beside};
pub(crate) use self::baselines::{
    baseline_problems_for_run, inherited_overrides, missing_files, tools_widened,
};
pub(crate) use self::explain::explain;
pub(crate) use self::files::{lapsed_files, lookup_file, replaced_files_of, replacement_of};
pub(crate) use self::graph::{CallNode, graph, graph_with_steps, graphs_beside};
pub(crate) use self::names::{
    KnownName, known_names, lookup_typed_name, renamed_key, renamed_keys,
};
pub(crate) use self::orphans::{Orphan, lost_names};
pub(crate) use self::policy::{is_protected, violations};
pub(crate) use self::problems::{
    UnresolvedUse, flow_problems, problems, problems_of, unresolved_in_claude_code,
};
pub(crate) use self::rebound::{Rebinding, rebindings};
pub(crate) use self::required::{MissingPackage, missing_packages, policy_errors};
pub(crate) use self::saved_edits::edits_of;
pub(crate) use self::unmatched::{idle_rules, missing_targets, unmatched_rules};
