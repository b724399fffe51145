//! The shapes that sections are made of.
//!
//! Marks are placed in percent of their box and labels are HTML, so a plot fills any width while its
//! text keeps its size. Colours come from the style sheet, which also has a dark theme.

mod axis;
mod panel;
mod strips;

use maud::{Markup, html};

pub(crate) use axis::Axis;
pub(crate) use panel::Panel;
pub(crate) use strips::{Strip, Strips};

use crate::figures::excerpt;

/// The style that gives an element the colour of one of some ordered grades.
pub(crate) fn shade(grade: usize, grades: usize) -> String {
    format!("--rank:{:.3}", grade as f64 / (grades.max(2) - 1) as f64)
}

/// A grade's label behind a dot of its colour.
pub(crate) fn chip(label: &str, grade: usize, grades: usize) -> Markup {
    html! { span.chip.shaded style=(shade(grade, grades)) { (excerpt(label)) } }
}

pub(crate) fn legend(labels: &[String]) -> Markup {
    html! {
        div.legend { @for (grade, label) in labels.iter().enumerate() { (chip(label, grade, labels.len())) } }
    }
}

/// Shapes in a square of 100 units that is stretched over the plot. Lines and polygons need it,
/// since their points cannot be percentages.
fn stretched(shapes: Markup) -> Markup {
    html! { svg viewBox="0 0 100 100" preserveAspectRatio="none" { (shapes) } }
}

fn percent(place: f64) -> String {
    format!("{place:.2}%")
}
