//! Refusing a budget in dollars before anything is spent, where a model is known to have no price.

use crate::base::diagnostic::Result;
use crate::formats::definition::Kind;
use crate::link::Linked;
use crate::model::{Model, Price};
use crate::runtime::budget::no_price;
use crate::runtime::target::Target;
use crate::runtime::transcript::SessionDir;
use crate::sys::settings::Settings;

/// Fails if `model` has no price.
pub(super) fn check_model(model: &Model, settings: &Settings) -> Result<()> {
    match Price::of(model, settings) {
        Some(_) => Ok(()),
        None => Err(no_price(model).into()),
    }
}

/// Fails if the earlier turns of `session` used a model that has no price.
pub(super) fn check_earlier_turns(session: &SessionDir, settings: &Settings) -> Result<()> {
    match session.ledger().priced(settings).unpriced_model() {
        Some(model) => Err(no_price(model).into()),
        None => Ok(()),
    }
}

/// Fails if `target`, or a definition that it calls, would use a model with no price in a run of
/// `model`.
pub(super) fn check_target(
    target: &Target,
    linked: &Linked,
    model: &Model,
    settings: &Settings,
) -> Result<()> {
    for definition in linked.reach(&target.definition) {
        let mut name = definition.model();
        if definition.kind == Kind::Agent && definition.qualified() != target.definition.qualified()
        {
            name = name.or(settings.var("CLAUDE_CODE_SUBAGENT_MODEL"));
        }
        if let Some(chosen) = name.and_then(|name| model.for_definition(name, settings)) {
            check_model(&chosen, settings)?;
        }
    }
    Ok(())
}
