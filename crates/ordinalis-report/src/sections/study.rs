//! What a paper shows of a linear model: the grades in each arm, contrasts, and residuals.

use maud::{Markup, html};
use ordinalis::diagnosis::{Diagnosis, Factor, Scatter};
use ordinalis::{InferenceRow, InferenceTable, NORMAL_QUANTILE};

use crate::figures::{count, excerpt, number, p_value, percent};
use crate::page::wide_card;
use crate::plot::{Axis, Panel, Strip, Strips, legend};

fn factors(diagnosis: &Diagnosis) -> impl Iterator<Item = &Factor> {
    diagnosis.study.iter().flat_map(|study| &study.factors)
}

pub(super) fn arms(diagnosis: &Diagnosis) -> Markup {
    let shown: Vec<&Factor> = factors(diagnosis).filter(|factor| factor.arms.len() > 1).collect();
    if shown.is_empty() {
        return html! {};
    }
    let plot = Strips::new(Axis::shares(0.0));
    let row = |(name, weights): &(String, Vec<f64>)| {
        let total: f64 = weights.iter().sum();
        let shares: Vec<f64> = weights.iter().map(|weight| weight / total).collect();
        Strip {
            name: name.clone(),
            marks: plot.stack(&shares),
            figure: html! { small { (count(total.round())) } },
        }
    };
    let panels = html! {
        (legend(&diagnosis.bands))
        div.multiples {
            @for factor in shown {
                figure { figcaption { (excerpt(&factor.name)) } (plot.draw("", factor.arms.iter().map(row))) }
            }
        }
    };
    let reading = "The share of each true grade at each level of a factor, and how many grades that is. \
                   These are as observed, and not adjusted for the other columns.";
    wide_card("Grades by group", reading, panels)
}

pub(super) fn contrasts(diagnosis: &Diagnosis) -> Markup {
    let tables: Vec<(&str, &InferenceTable)> = factors(diagnosis)
        .filter_map(|factor| Some((&*factor.name, factor.contrasts.as_ref()?)))
        .collect();
    let Some((_, first)) = tables.first() else { return html! {} };
    let rows =
        || tables.iter().flat_map(|&(name, table)| table.rows.iter().map(move |row| (name, row)));
    let ends = rows().flat_map(|(_, row)| [row.low, row.high]).flatten();
    let plot = Strips { axis: Axis::around(ends.chain([0.0])), rules: vec![0.0] };
    let strip = |(factor, row): (&str, &InferenceRow)| {
        let name = format!("{factor}: {}", row.labels[0]);
        let Some((estimate, (low, high))) = row.estimate.zip(row.low.zip(row.high)) else {
            return Strip { name, marks: html! {}, figure: html! { small { "not estimable" } } };
        };
        let figure = html! {
            span title={ "p " (p_value(row.p_value)) } { (number(estimate)) }
            small.range { (number(low)) " to " (number(high)) }
        };
        Strip { name, marks: plot.dot(estimate, Some([low, high]), false), figure }
    };
    let reading = format!(
        "The first level's mean score minus the second's, averaged evenly over the other factors. The \
         bars are {} intervals that hold for all of a factor's pairs together, by Tukey's method.",
        percent(first.confidence)
    );
    wide_card("Contrasts", &reading, plot.draw("difference in score", rows().map(strip)))
}

pub(super) fn residuals(diagnosis: &Diagnosis) -> Markup {
    let Some(residuals) = diagnosis.study.as_ref().and_then(|study| study.residuals.as_ref())
    else {
        return html! {};
    };
    let axis = Axis::around(residuals.quantiles.iter().flatten().copied());
    let (square, ends) =
        (Panel { x: axis.clone(), y: axis.clone() }, [0, residuals.quantiles.len() - 1]);
    let diagonal = square.line("rule", ends.map(|at| [residuals.quantiles[at][0]; 2]));
    let marks = html! { (diagonal) (square.specks(&residuals.quantiles)) };
    let panels = html! {
        div.multiples {
            figure { figcaption { "quantiles" } (square.draw("quantiles", "expected under the link", marks)) }
            @for scatter in &residuals.along { (along(scatter, &axis)) }
        }
    };
    let reading = "Each is a draw of an item's noise, given its grade. If the model is right, their \
                   quantiles lie on the diagonal, and their means, shown with 95% intervals, stay at \
                   zero. A bend in the first calls for another link, a curve in the others for a further \
                   term, and a fan for a dispersion.";
    wide_card("Surrogate residuals", reading, panels)
}

fn along(scatter: &Scatter, residuals: &Axis) -> Markup {
    let panel = Panel {
        x: Axis::around(scatter.points.iter().map(|point| point[0])),
        y: residuals.clone(),
    };
    let name = format!("along {}", excerpt(&scatter.name));
    let marks = html! {
        (panel.specks(&scatter.points))
        (panel.line("rule", [[f64::MIN, 0.0], [f64::MAX, 0.0]]))
        @for &[at, mean, error] in &scatter.means {
            (panel.dot([at, mean], [mean - NORMAL_QUANTILE * error, mean + NORMAL_QUANTILE * error], &number(mean)))
        }
    };
    html! { figure { figcaption { (name) } (panel.draw(&name, "", marks)) } }
}
