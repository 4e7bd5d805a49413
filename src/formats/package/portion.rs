//! What is installed of a package. `lean` works it out.

use std::sync::Arc;

use crate::base::tree::Tree;
use crate::formats::definition::Definition;

/// The files and the definitions that a scope gets of one package.
pub(super) struct Portion {
    pub(super) files: Tree,
    pub(super) definitions: Vec<Arc<Definition>>,
}
