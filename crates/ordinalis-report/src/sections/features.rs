//! What the features do to the predictions.

use maud::{Markup, html};
use ordinalis::diagnosis::{Along, Dependence, Diagnosis, Importance};

use super::Subject;
use crate::figures::{count, excerpt, fixed, number};
use crate::page::{card, wide_card};
use crate::plot::{Axis, Panel, Strip, Strips, legend};

const MOST_SHOWN: usize = 12;

pub(super) fn importances(subject: &Subject) -> Markup {
    let (Some(effects), Some(model)) = (&subject.diagnosis.effects, subject.model) else {
        return html! {};
    };
    let shown = &effects.importances[..effects.importances.len().min(MOST_SHOWN)];
    let largest = shown[0].shift;
    let plot = Strips::new(Axis::over([0.0, largest]));
    let row = |one: &Importance| Strip {
        name: one.name.clone(),
        marks: plot.bar(one.shift),
        figure: html! { (fixed(one.shift, if largest < 1.0 { 3 } else { 2 })) },
    };
    let mut reading = "How far an item's score moves, on average, when it is given another item's \
                       value of the feature. The model leans most on the longest bars."
        .to_owned();
    if model.features().len() > shown.len() {
        let features = count(model.features().len() as f64);
        reading += &format!(" These are {} of {features} features.", shown.len());
    }
    card("Importances", &reading, plot.draw("change in score", shown.iter().map(row)))
}

pub(super) fn dependences(diagnosis: &Diagnosis) -> Markup {
    let dependences = diagnosis.effects.as_ref().map_or(&[][..], |effects| &effects.dependences);
    if dependences.is_empty() {
        return html! {};
    }
    let scores = dependences.iter().flat_map(|dependence| &dependence.means).map(|means| means[0]);
    let scores = diagnosis.bands.is_empty().then(|| Axis::around(scores));
    let panels = html! {
        (legend(&diagnosis.bands))
        div.multiples {
            @for dependence in dependences {
                figure {
                    figcaption { (excerpt(&dependence.name)) }
                    @match &scores {
                        Some(axis) => (mean_score(dependence, axis)),
                        None => (probabilities(dependence)),
                    }
                }
            }
        }
    };
    let (title, what) = match scores {
        Some(_) => ("Scores along the main features", "The mean score"),
        None => ("Grades along the main features", "Each grade's probability"),
    };
    let reading = format!(
        "{what} if every item had this value and kept its others. It shows what the model has \
         learned, which need not be a cause."
    );
    wide_card(title, &reading, panels)
}

fn probabilities(dependence: &Dependence) -> Markup {
    match &dependence.along {
        Along::Numbers(values) => {
            let panel = Panel { x: Axis::over(values.iter().copied()), y: Axis::shares(0.0) };
            panel.draw(&excerpt(&dependence.name), "", panel.stack(values, &dependence.means))
        }
        Along::Levels(levels) => {
            let plot = Strips::new(Axis::shares(0.0));
            let row = |(name, shares): (&String, &Vec<f64>)| Strip {
                name: name.clone(),
                marks: plot.stack(shares),
                figure: html! {},
            };
            plot.draw("", levels.iter().zip(&dependence.means).map(row))
        }
    }
}

fn mean_score(dependence: &Dependence, axis: &Axis) -> Markup {
    let scores = dependence.means.iter().map(|means| means[0]);
    match &dependence.along {
        Along::Numbers(values) => {
            let panel = Panel { x: Axis::over(values.iter().copied()), y: axis.clone() };
            let points = values.iter().zip(scores).map(|(&value, score)| [value, score]);
            panel.draw(&excerpt(&dependence.name), "", panel.line("curve", points))
        }
        Along::Levels(levels) => {
            let plot = Strips::new(axis.clone());
            let row = |(name, score): (&String, f64)| Strip {
                name: name.clone(),
                marks: plot.dot(score, None, false),
                figure: html! { (number(score)) },
            };
            plot.draw("", levels.iter().zip(scores).map(row))
        }
    }
}
