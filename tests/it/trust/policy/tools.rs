//! `denied-tools`: what no run may use.

use super::governed;
use crate::support::*;

#[test]
fn a_denied_tool_is_denied_in_every_mode() {
    let model = Model::calling(&[bash("touch ran")]);
    let world = governed("denied-tools = [\"Bash\"]").using(&model);
    world.ok("run -p go --permission-mode bypassPermissions --allowed-tools Bash");
    assert!(!world.exists("ran"));
    assert!(!model.last().tools().contains(&"Bash"));
}

#[test]
fn a_misspelt_key_stops_the_run() {
    governed("denied-tool = []")
        .using(&Model::saying("done"))
        .fails("run -p go")
        .stderr_has("did you mean `denied-tools`?");
}
