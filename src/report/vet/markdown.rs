//! What `vet` found, as a page. Nothing is cut to fit.

use super::content::{VetReport, VettedPackage};
use crate::report::markup::{block, span};

/// Returns the page.
pub(crate) fn render(report: &VetReport) -> String {
    let mut page = "# Packages and their reviews\n\n".to_owned();
    for diagnostic in &report.diagnostics {
        page += &format!("- {}", span(&diagnostic.message));
        if let Some(location) = &diagnostic.location {
            let place = format!("{}:{}", location.path, location.line);
            page += &format!(" at {}", span(&place));
        }
        page.push('\n');
    }
    if !report.diagnostics.is_empty() {
        page.push('\n');
    }

    for package in &report.packages {
        page += &section(package);
    }
    page
}

fn section(package: &VettedPackage) -> String {
    let mut text = format!("## {}\n\n", span(package.name.as_str()));
    for (label, value) in package.fields() {
        text += &format!("- {label}: {}\n", span(&value));
    }
    text.push('\n');

    for (title, lines) in package.sections() {
        text += &format!("### {title}\n\n{}", block(&lines.join("\n")));
    }
    for (title, files) in package.readings() {
        text += &format!("### {title}\n\n");
        for file in files {
            text += &format!("#### {} ({})\n\n", span(file.path.as_str()), file.about);
            text += &block(file.text.as_deref().unwrap_or_default());
        }
    }
    text
}
