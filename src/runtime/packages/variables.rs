//! The `${CLAUDE_…}` variables that a package's text, hooks and servers may use.

use std::collections::BTreeMap;

use crate::base::placeholder::{Expanded, expand_variables};
use crate::sys::settings::Settings;

/// The variable that holds the directory of a skill's supporting files.
pub(crate) const SKILL_DIR: &str = "CLAUDE_SKILL_DIR";

/// The values of the variables that Claude Code defines for a plugin.
#[derive(Default)]
pub(crate) struct PluginVariables(BTreeMap<&'static str, String>);

impl PluginVariables {
    /// Gives the variable `name` a value.
    pub(crate) fn set(&mut self, name: &'static str, value: impl ToString) {
        self.0.insert(name, value.to_string());
    }

    /// Returns the value of the variable `name`, if it has one.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Returns each name with its value.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&&str, &String)> {
        self.0.iter()
    }

    /// Returns `text` with these variables put in, and any other left as it is written.
    pub(crate) fn expand_known(&self, text: &str) -> String {
        expand_variables(text, |name| self.get(name)).text
    }

    /// Returns `text` with each `${NAME}` and `${NAME:-default}` put in, from these variables or
    /// else from the user's environment with what is `added` to it. As in Claude Code, one that is
    /// empty counts as set.
    pub(crate) fn expand_all<'a>(
        &self,
        text: &'a str,
        added: &BTreeMap<String, String>,
        settings: &Settings,
    ) -> Expanded<'a> {
        expand_variables(text, |inside| {
            let (name, default) = match inside.split_once(":-") {
                Some((name, default)) => (name, Some(default)),
                None => (inside, None),
            };
            let users = settings.variables().find(|(key, _)| *key == name);
            let users = users.and_then(|(_, value)| value.to_str());
            let added = added.get(name).map(String::as_str);
            self.get(name).or(added).or(users).or(default)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::placeholder::Unresolved;

    fn variables() -> PluginVariables {
        PluginVariables([("DIR", "/a/${ROOT}".to_owned()), ("ROOT", "/b".to_owned())].into())
    }

    fn expand_all(text: &str) -> Expanded<'_> {
        let home = tempfile::tempdir().unwrap();
        let settings = Settings::new(home.path(), [("ROOT", "theirs"), ("PORT", "80")]).unwrap();
        variables().expand_all(text, &BTreeMap::new(), &settings)
    }

    #[test]
    fn a_value_is_not_read_again_and_an_unknown_name_stays() {
        for (text, expected) in [
            ("${DIR} ${ROOT} ${OTHER} ${", "/a/${ROOT} /b ${OTHER} ${"),
            ("${OTHER:-${ROOT}}", "${OTHER:-/b}"),
        ] {
            assert_eq!(variables().expand_known(text), expected);
        }
    }

    #[test]
    fn a_server_gets_our_value_then_the_users_then_the_default() {
        let expanded = expand_all("${ROOT} ${PORT:-1} ${HOST:-a:-b} ${DIR}");
        assert_eq!(expanded.text, "/b 80 a:-b /a/${ROOT}");
    }

    #[test]
    fn a_variable_that_a_server_cannot_get_is_reported() {
        for (text, expected) in [
            ("${HOST}", Unresolved::Unknown("HOST")),
            ("${ROOT} ${PORT", Unresolved::Unclosed),
            ("${PORT:-${ROOT}}", Unresolved::Unclosed),
        ] {
            assert_eq!(expand_all(text).unresolved, [expected]);
        }
    }
}
