//! The variables that a package's text, hooks and servers may use.

use std::collections::BTreeMap;

use super::shared::{PLUGIN_DATA, Shared};
use crate::base::code::Code;
use crate::base::diagnostic::{Result, bail};
use crate::base::placeholder::{Unresolved, expand_variables};
use crate::formats::package::Package;
use crate::sys::settings::Settings;

#[derive(Default)]
pub(super) struct Variables(BTreeMap<&'static str, String>);

impl Variables {
    pub(super) fn of(shared: &Shared, package: Option<&Package>) -> Result<Self> {
        let mut variables = Self::default();
        variables.set("CLAUDE_PROJECT_DIR", shared.project.root.display());
        variables.set("CLAUDE_SESSION_ID", &shared.id);
        if let Some(package) = package {
            let data = shared
                .project
                .settings
                .state_dir
                .join(PLUGIN_DATA)
                .join(package.name.as_str());
            fs_err::create_dir_all(&data)?;
            variables.set("CLAUDE_PLUGIN_ROOT", shared.root_of(package)?.display());
            variables.set("CLAUDE_PLUGIN_DATA", data.display());
        }
        Ok(variables)
    }

    pub(super) fn set(&mut self, name: &'static str, value: impl ToString) {
        self.0.insert(name, value.to_string());
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&&str, &String)> {
        self.0.iter()
    }

    /// `text` with these variables put in, and any other left as it is written.
    pub(super) fn expand_known(&self, text: &str) -> String {
        expand_variables(text, |name| self.get(name)).text
    }

    /// `text` with each `${NAME}` and `${NAME:-default}` put in, from these or else the user's environment.
    pub(super) fn expand_all(&self, text: &str, settings: &Settings) -> Result<String> {
        let expanded = expand_variables(text, |inside| {
            let (name, default) = split_default(inside);
            self.get(name).or(settings.var(name)).or(default)
        });
        match expanded.unresolved.first() {
            None => Ok(expanded.text),
            Some(Unresolved::Unclosed) => {
                bail!(
                    Code::InvalidDefinition,
                    "`{text}` has a `${{` that is not closed"
                )
            }
            Some(Unresolved::Unknown(name)) => {
                bail!(
                    Code::InvalidDefinition,
                    "it needs the variable `{name}`, which is not set"
                )
            }
        }
    }
}

/// Splits `NAME:-default`.
fn split_default(inside: &str) -> (&str, Option<&str>) {
    match inside.split_once(":-") {
        Some((name, default)) => (name, Some(default)),
        None => (inside, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables() -> Variables {
        Variables([("DIR", "/a/${ROOT}".to_owned()), ("ROOT", "/b".to_owned())].into())
    }

    #[test]
    fn a_value_is_not_read_again_and_an_unknown_name_stays() {
        assert_eq!(
            variables().expand_known("${DIR} ${ROOT} ${OTHER} ${"),
            "/a/${ROOT} /b ${OTHER} ${"
        );
        assert_eq!(
            variables().expand_known("${OTHER:-${ROOT}}"),
            "${OTHER:-/b}"
        );
    }

    #[test]
    fn a_server_gets_our_value_then_the_users_then_the_default() {
        let home = tempfile::tempdir().unwrap();
        let settings = Settings::new(home.path(), [("ROOT", "theirs"), ("PORT", "80")]).unwrap();
        let expand = |text| {
            variables()
                .expand_all(text, &settings)
                .map_err(|error| error.to_string())
        };
        assert_eq!(
            expand("${ROOT} ${PORT:-1} ${HOST:-a:-b} ${DIR}").unwrap(),
            "/b 80 a:-b /a/${ROOT}"
        );
        assert!(
            expand("${HOST}")
                .unwrap_err()
                .contains("`HOST`, which is not set")
        );
        assert!(expand("${ROOT} ${PORT").unwrap_err().contains("not closed"));
        assert!(
            expand("${PORT:-${ROOT}}")
                .unwrap_err()
                .contains("not closed")
        );
    }
}
