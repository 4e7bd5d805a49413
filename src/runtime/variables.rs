//! The variables that a package's text, hooks and servers may use.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::shared::{PLUGIN_DATA, Shared};
use crate::base::diagnostic::{Result, bail};
use crate::base::settings::Settings;
use crate::bundle::Package;

/// `${NAME}` or `${NAME:-default}`.
static USE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([^${}]*?)(?::-([^}]*))?\}").expect("a valid pattern"));

#[derive(Default)]
pub(super) struct Variables(BTreeMap<&'static str, String>);

impl Variables {
    pub(super) fn of(shared: &Shared, package: Option<&Package>) -> Result<Self> {
        let mut variables = Self::default();
        variables.set("CLAUDE_PROJECT_DIR", shared.project.root.display());
        variables.set("CLAUDE_SESSION_ID", &shared.id);
        if let Some(package) = package {
            let data = shared.project.settings.state_dir.join(PLUGIN_DATA).join(package.name.as_str());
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
        USE.replace_all(text, |found: &Captures| self.get(&found[1]).unwrap_or(&found[0]).to_owned())
            .into_owned()
    }

    /// `text` with every variable put in: from these, else the user's environment, else its default.
    pub(super) fn expand_all(&self, text: &str, settings: &Settings) -> Result<String> {
        let value = |found: &Captures| {
            let default = found.get(2).map(|default| default.as_str());
            self.get(&found[1]).or(settings.var(&found[1])).or(default).map(str::to_owned)
        };
        if let Some(unset) = USE.captures_iter(text).find(|found| value(found).is_none()) {
            bail!("it needs the variable `{}`, which is not set", &unset[1]);
        }
        if USE.split(text).any(|between| between.contains("${")) {
            bail!("`{text}` has a `${{` that is not closed");
        }
        Ok(USE.replace_all(text, |found: &Captures| value(found).unwrap_or_default()).into_owned())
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
        assert_eq!(variables().expand_known("${DIR} ${ROOT} ${OTHER} ${"), "/a/${ROOT} /b ${OTHER} ${");
    }

    #[test]
    fn a_server_gets_our_value_then_the_users_then_the_default() {
        let home = tempfile::tempdir().unwrap();
        let settings = Settings::new(home.path(), [("ROOT", "theirs"), ("PORT", "80")]).unwrap();
        let expand = |text| variables().expand_all(text, &settings).map_err(|error| error.to_string());
        assert_eq!(expand("${ROOT} ${PORT:-1} ${HOST:-a:-b} ${DIR}").unwrap(), "/b 80 a:-b /a/${ROOT}");
        assert!(expand("${HOST}").unwrap_err().contains("`HOST`, which is not set"));
        assert!(expand("${ROOT} ${PORT").unwrap_err().contains("not closed"));
    }
}
