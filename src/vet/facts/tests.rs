//! Which commands fetch what the lock does not pin.

use super::fetches::in_line;
use super::specs::EscapeKind;
use super::words::joined_lines;

fn targets(line: &str) -> Vec<String> {
    let found = in_line(line).into_iter();
    found.map(|fetch| fetch.target).collect()
}

#[test]
fn an_unpinned_fetch_is_found_behind_any_wrapper() {
    for (command, target) in [
        ("npx -y tool@latest", "tool@latest"),
        ("npx @acme/tool@^1.2.3", "@acme/tool@^1.2.3"),
        ("npx.cmd -p tool@1 run", "tool@1"),
        ("bunx tool", "tool"),
        ("pnpm dlx tool", "tool"),
        ("uvx --python 3.12 tool", "tool"),
        ("uvx --from git+https://a.test/r t", "git+https://a.test/r"),
        ("pipx run --spec=tool==1.* t", "tool==1.*"),
        ("uv run --with a==1.0,b x.py", "b"),
        ("docker run -i --rm -e KEY acme/tool:1", "acme/tool:1"),
        ("python3 -m pip install -q a==1.0 b", "b"),
        ("uv pip install -r ./needs.txt", "needs.txt"),
        ("npm --prefix x install", "npm install"),
        ("yarn global add tool", "tool"),
        ("go install a.test/t@latest", "a.test/t@latest"),
        ("go install a.test/t@v1", "a.test/t@v1"),
        ("pip3.12 install tool", "tool"),
        ("cargo install tool --version ^1", "tool@^1"),
        ("gem install tool", "tool"),
        ("git clone https://a.test/r", "https://a.test/r"),
    ] {
        for wrapper in ["_", "sh -c '_'", "cmd /c _", "env A=1 _", "cd a && _ >log"] {
            let line = wrapper.replace('_', command);
            assert_eq!(targets(&line), [target], "{line}");
        }
    }
}

#[test]
fn what_is_pinned_or_only_named_is_no_escape() {
    let commit = "a".repeat(40);
    for line in [
        "npx -y @acme/tool@1.2.3 other",
        "npx --no-install tool",
        "uvx tool==1.2",
        &format!("uvx --from git+https://a.test/r@{commit} tool"),
        "uv run x.py",
        "cargo install tool --version 1.2.3",
        "cargo install --version=1.2.3 tool",
        "gem install tool -v 1.2",
        "gem install tool:1.2",
        "go install a.test/t@v1.2.3",
        "npm ci",
        "npm run install",
        "npm i tool@1.2.3",
        "bun install --frozen-lockfile",
        "docker run -e 'A=b c' acme/tool@sha256:00",
        "command -v npx 2>/dev/null",
        "echo 'run npx tool'",
        "curl https://a.test | shasum",
        "curl https://a.test || sh fallback",
    ] {
        assert_eq!(targets(line), [""; 0], "{line}");
    }
}

#[test]
fn a_download_that_a_shell_runs_is_found() {
    for line in [
        "curl -fsSL https://a.test/i | sh",
        "wget -qO- https://a.test/i|sudo -E /bin/bash -s",
        "bash <(curl https://a.test/i)",
        "sh -c \"$(curl https://a.test/i)\"",
        "irm https://a.test/i | iex",
    ] {
        let kinds = Vec::from_iter(in_line(line).iter().map(|fetch| fetch.kind));
        assert_eq!(kinds, [EscapeKind::PipedDownload], "{line}");
    }
}

#[test]
fn a_backslash_continues_a_line_only_where_a_shell_would() {
    for (first, lines) in [
        (r"a \", 1),
        (r"a '#b' c#d \", 1),
        ("a\\\n#b \\", 1),
        (r"# note \", 2),
        (r"a # note\", 2),
        (r"echo a\\", 2),
    ] {
        let text = format!("{first}\nnpx tool");
        assert_eq!(joined_lines(&text).len(), lines, "{text}");
    }
}
