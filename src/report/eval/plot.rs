//! The drawings of the page, one for each row. Places are in percent, so they fit any width.

use crate::eval::Difference;

/// The labels above the drawings of differences.
pub(super) const DIFFERENCE_AXIS: [&str; 3] = ["−1 worse", "0", "better +1"];

/// The labels above the drawings of scores.
pub(super) const SCORE_AXIS: [&str; 3] = ["0", "0.5", "1"];

/// Draws a dot at the difference and a line along its interval, on a scale from −1 to 1.
pub(super) fn difference(difference: Difference) -> String {
    let [low, mean, high] =
        [difference.low, difference.mean, difference.high].map(|value| (value + 1.0) * 50.0);
    let marks = format!(
        r#"<line class="zero" x1="50%" x2="50%" y1="0" y2="100%"/>{}"#,
        line_and_dot(low, high, mean)
    );
    drawing(&format!("Difference {}", difference.text()), &marks)
}

/// Draws a line from 0 to a dot at `score`, on a scale from 0 to 1.
pub(super) fn score(score: f64) -> String {
    let marks = line_and_dot(0.0, score * 100.0, score * 100.0);
    drawing(&format!("Score {score:.2}"), &marks)
}

fn line_and_dot(from: f64, to: f64, dot: f64) -> String {
    format!(
        r#"<line class="range" x1="{from:.1}%" x2="{to:.1}%" y1="50%" y2="50%"/><circle cx="{dot:.1}%" cy="50%" r="5"/>"#
    )
}

fn drawing(label: &str, marks: &str) -> String {
    let grid = [0, 25, 50, 75, 100]
        .map(|x| format!(r#"<line class="grid" x1="{x}%" x2="{x}%" y1="0" y2="100%"/>"#))
        .concat();
    format!(r#"<svg role="img" aria-label="{label}">{grid}{marks}</svg>"#)
}
