//! Discovery: a project's agent offers itself for a slot by listing a skill.

use std::sync::Arc;

use super::Linked;
use super::resolution::{Claim, Outcome, Rule};
use crate::base::language::Language;
use crate::base::name::{NameKey, QualifiedName};
use crate::formats::definition::Definition;

/// `ref-S` offers an agent for the skill `S` without loading it. No skill need have that name.
pub(super) fn is_marker(listed: &str) -> bool {
    let name = QualifiedName::parse(listed).last_segment();
    name.to_lowercase().starts_with("ref-")
}

impl Linked {
    /// The project's agents whose `skills:` names `skill` or `ref-skill`.
    pub(super) fn listing_agents(&self, skill: &str) -> Vec<Arc<Definition>> {
        let bare = |name: &str| NameKey::new(QualifiedName::parse(name).last_segment());
        let wanted = [
            bare(skill),
            NameKey::new(&format!("ref-{}", bare(skill).as_str())),
        ];
        self.project
            .iter()
            .chain(self.project.unreadable())
            .filter(|agent| {
                agent
                    .agent()
                    .skills
                    .iter()
                    .any(|listed| wanted.contains(&bare(listed)))
            })
            .cloned()
            .collect()
    }

    pub(super) fn discover(&self, skill: &str) -> Option<Claim> {
        let all = self.listing_agents(skill);
        let speaks = |agent: &&Arc<Definition>| {
            let words = [vec![agent.name.clone()], agent.agent().skills.clone()]
                .concat()
                .join(" ");
            Language::mentioned(&words)
                .any(|language| Some(&language) == self.facts.language.as_ref())
        };
        let fluent: Vec<_> = all.iter().filter(speaks).cloned().collect();
        let (rule, outcome, reason) = match (&all[..], &fluent[..], &self.facts.language) {
            ([], ..) => return None,
            ([only], ..) => (
                Rule::Discovery,
                Outcome::Bound(only.clone()),
                format!("it lists the skill `{skill}`"),
            ),
            (_, [only], Some(language)) => (
                Rule::Discovery,
                Outcome::Bound(only.clone()),
                format!("it lists the skill `{skill}`, and the project's language is {language}"),
            ),
            _ => {
                let tied = if fluent.is_empty() { all } else { fluent };
                (
                    Rule::Ambiguous,
                    Outcome::Ambiguous(tied),
                    format!("several agents list the skill `{skill}`"),
                )
            }
        };
        Some(Claim {
            rule,
            outcome,
            reason,
        })
    }
}
