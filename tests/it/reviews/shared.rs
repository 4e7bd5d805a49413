//! Review files that a policy names, signed with the real `ssh-keygen` and served on loopback.

use super::*;
use crate::support::http::{Response, serve};

/// The security team's file, as a project sees it.
const SHARED: &str = "../security/skillpm-reviews.toml";

/// A project under a policy that requires signed reviews, and the security team that signs them.
struct Company {
    project: World,
    security: World,
    /// The URL of `kit`, which the team has approved and the project has installed.
    kit: String,
}

impl Company {
    fn new() -> Self {
        let world = World::new();
        let security = world.beside("security").as_user("security-home");
        for key in ["team", "stranger"] {
            let arguments = format!("-q -t ed25519 -N '' -f {key}");
            security.run_program("ssh-keygen", &arguments).exits(0);
        }
        let allowed = format!("security@example.com {}", security.read("team.pub"));
        world.write("../managed/signers", allowed);
        world.write("../managed/revoked", "");

        let root = security.project.clone();
        let server = serve(move |request| Response::file(&root, &request));
        let policy = format!(
            "require-review = true\nreviews = [\"{server}/{REVIEWS}\"]\n\
             review-signers = \"signers\"\nrevoked-signers = \"revoked\"\n"
        );
        let company = Self {
            project: under(&world, &policy),
            kit: world.commit("../kit", &kit()),
            security,
        };
        company.decide("approve");
        company.project.ok(&format!("install {}", company.kit));
        company
    }

    /// Publishes the team's `verdict` on `kit`.
    fn decide(&self, verdict: &str) {
        review(&self.security, &self.kit, verdict);
        self.sign("team", "skillpm-reviews");
    }

    fn sign(&self, key: &str, namespace: &str) {
        let command = format!("ssh-keygen -Y sign -n {namespace} -f {key}");
        self.security
            .shell(&format!("{command} < {REVIEWS} > {REVIEWS}.sig"));
    }

    /// Asserts that every use of the shared file fails with `message`.
    #[track_caller]
    fn assert_refused(&self, message: &str) {
        for arguments in ["install", "check", "run -p go"] {
            assert_stopped(&self.project, arguments, message);
        }
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_rejection_fails_every_projects_check() {
    let company = Company::new();
    let other = company.project.beside("other").as_user("other-home");
    other.ok(&format!("install {}", company.kit));
    other.ok("check");

    company.decide("reject");
    company.assert_refused(REJECTED);
    other.fails("check").stderr_has(REJECTED);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_changed_file_is_refused_and_unlocks_nothing() {
    let company = Company::new();
    let url = commit_version(&company.project, "one", "1.0.0");
    review(&company.security, &url, "approve");
    company.assert_refused("is not for these bytes");

    // The copy that stands in for a missing file is still the signed one.
    company.project.delete(SHARED);
    assert_stopped(&company.project, &format!("install {url}"), UNREVIEWED);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn an_unknown_key_another_namespace_and_no_signature_are_refused() {
    let company = Company::new();
    company.sign("stranger", "skillpm-reviews");
    company.assert_refused("it is not signed by a key in");
    company.sign("team", "git");
    company.assert_refused("the namespace `skillpm-reviews`");
    company.security.delete(&format!("{REVIEWS}.sig"));
    company.assert_refused("it has no `.sig` file");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_revoked_key_is_refused_in_the_kept_copy_too() {
    let company = Company::new();
    for revoke in [
        "cp team.pub ../managed/revoked",
        "ssh-keygen -k -f ../managed/revoked team.pub",
    ] {
        company.security.shell(revoke);
        company.assert_refused("that key is revoked");
        assert_stopped(&company.project, "check --offline", "that key is revoked");
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn an_older_serial_is_refused_even_with_the_cache_gone() {
    let company = Company::new();
    let approving = company.project.read(SHARED);
    company.decide("reject");
    company.project.fails("check");

    company.project.write(SHARED, approving).delete("~/.cache");
    company.sign("team", "skillpm-reviews");
    company.assert_refused("its serial is 1, and 2 has been seen");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_same_serial_with_other_reviews_is_refused() {
    let company = Company::new();
    company
        .project
        .replace(SHARED, "\"approved\"", "\"exempt\"");
    company.sign("team", "skillpm-reviews");
    company.assert_refused("its serial 1 has been seen with other reviews");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn offline_the_last_verified_copy_is_used_and_its_age_is_shown() {
    let company = Company::new();
    let project = company.project.using(&Model::saying("done"));
    project
        .ok("check --offline")
        .stderr_has("using a copy of the shared reviews");

    let state = "~/.local/state/skillpm/reviews-v1";
    let path = format!("{state}/{}", only_path(&project, state));
    let mut copy = project.read_json(&path);
    copy["fetched_at"] = json!(jiff::Timestamp::now() - jiff::SignedDuration::from_hours(73));
    project.write_json(&path, &copy).delete(SHARED);
    for arguments in ["install --offline", "install", "check", "run -p go"] {
        project.ok(arguments).stderr_has("that is 3 days old");
    }
}

fn only_path(world: &World, directory: &str) -> String {
    let mut paths = world.paths(directory);
    paths.retain(|path| path.ends_with(".json"));
    assert_eq!(paths.len(), 1);
    paths.remove(0)
}

#[test]
#[ignore = "needs ssh-keygen"]
fn with_no_copy_nothing_goes_ahead() {
    let company = Company::new();
    company.project.delete("~/.local/state").delete(SHARED);
    company.assert_refused("cannot use the shared reviews");
    assert_stopped(
        &company.project,
        "install --offline",
        "the network is turned off",
    );
}

#[test]
#[ignore = "needs ssh-keygen"]
fn under_signers_only_a_projects_rejections_count() {
    let Company { project, kit, .. } = Company::new();
    let url = commit_version(&project, "one", "1.0.0");
    review(&project, &url, "approve");
    assert_stopped(&project, &format!("install {url}"), "does not count");
    project.replace(REVIEWS, "\"approved\"", "\"exempt\"");
    assert_stopped(&project, &format!("install {url}"), "does not count");

    review(&project, &kit, "reject");
    assert_stopped(&project, "install", REJECTED);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn crlf_in_any_file_and_a_byte_order_mark_in_the_signers_change_nothing() {
    let project = Company::new().project;
    for path in [SHARED, &format!("{SHARED}.sig"), "../managed/signers"] {
        project.write(path, project.read(path).replace('\n', "\r\n"));
    }
    let signers = project.read("../managed/signers");
    project.write("../managed/signers", format!("\u{feff}{signers}"));
    project.ok("check").stderr_lacks("using a copy");
}

#[test]
fn with_no_signers_a_file_beside_the_policy_counts_with_the_projects_own() {
    let world = World::new();
    let one = commit_version(&world, "one", "1.0.0");
    let two = commit_version(&world, "two", "1.0.0");
    let security = world.beside("security");
    review(&security, &one, "approve");
    review(&world, &two, "approve");

    let world = under(
        &world,
        &format!("require-review = true\nreviews = [\"{SHARED}\"]"),
    );
    world.ok(&format!("install {one} {two}"));
    review(&security, &two, "reject");
    assert_stopped(&world, "install", REJECTED);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_missing_file_of_keys_is_the_administrators_to_mend() {
    let company = Company::new();
    company.project.delete("../managed/revoked");
    company.assert_refused("the policy names that file");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_list_shows_a_signer_who_is_not_the_reviewer() {
    Company::new()
        .project
        .ok("vet")
        .stdout_has("(signed by security@example.com)");
}
