//! Hints for `eval`. A trial is a session, and a session's hints are written for `run`.

use clap::Command;

use crate::base::diagnostic::Diagnostic;

/// What stands between the ways out that one hint gives.
const SEPARATORS: [&str; 3] = [", or ", ", then ", "; "];

/// Returns `diagnostic` without the advice that a user of the command `eval` cannot follow.
pub(super) fn for_eval(diagnostic: &Diagnostic, eval: &Command) -> Diagnostic {
    let mut fitted = diagnostic.clone();
    fitted.hints = diagnostic
        .hints()
        .iter()
        .filter_map(|hint| usable_part(hint, eval))
        .collect();
    fitted
}

/// Returns the ways out that `hint` gives before the first with a flag that `eval` lacks.
fn usable_part(hint: &str, eval: &Command) -> Option<String> {
    let hint = hint.replace("`skillpm run --via", "`skillpm eval --via");
    let mut quoted = hint.split('`').skip(1).step_by(2);
    let Some(foreign) = quoted.find(|code| is_foreign(code, eval)) else {
        return Some(hint);
    };

    let (before, _) = hint.split_once(foreign)?;
    let end = SEPARATORS
        .iter()
        .filter_map(|separator| before.rfind(separator))
        .max()?;
    Some(before[..end].to_owned())
}

fn is_foreign(code: &str, eval: &Command) -> bool {
    let Some(rest) = code.strip_prefix("--") else {
        return code.starts_with("skillpm run ") && code.contains(" --");
    };
    let flag = rest.split([' ', '=']).next();
    !eval.get_arguments().any(|known| known.get_long() == flag)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_eval_can_do_is_left() {
        let eval = Command::new("eval").arg(clap::Arg::new("model").long("model"));
        for (hint, expected) in [
            (
                "install `bwrap`, or pass `--sandbox off`",
                Some("install `bwrap`"),
            ),
            ("to go on, pass `--allowed-tools Edit`", None),
            ("resume with `skillpm run --continue`", None),
            (
                "use `skillpm run --via claude`",
                Some("use `skillpm eval --via claude`"),
            ),
            ("pass `--model a`", Some("pass `--model a`")),
            ("see `git branch --all`", Some("see `git branch --all`")),
        ] {
            assert_eq!(usable_part(hint, &eval).as_deref(), expected);
        }
    }
}
