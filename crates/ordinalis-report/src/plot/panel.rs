//! A plot with two axes.

use maud::{Markup, html};
use ordinalis::diagnosis::Bin;

use super::{Axis, percent, shade, stretched};
use crate::figures;

pub(crate) struct Panel {
    pub(crate) x: Axis,
    pub(crate) y: Axis,
}

impl Panel {
    /// The axes around some marks. `name` is for those who cannot see them.
    pub(crate) fn draw(&self, name: &str, x_title: &str, marks: Markup) -> Markup {
        html! {
            div.panel {
                (self.y.labels("bottom"))
                svg role="img" aria-label=(name) {
                    @for place in self.y.tick_places().map(percent_from_top) {
                        line.grid x1="0" x2="100%" y1=(place) y2=(place) {}
                    }
                    (marks)
                }
                (self.x.labels("left"))
                @if !x_title.is_empty() { div.axis-title { (x_title) } }
            }
        }
    }

    pub(crate) fn line(&self, class: &str, points: impl IntoIterator<Item = [f64; 2]>) -> Markup {
        stretched(html! { polyline class=(class) points=(self.points(points)) {} })
    }

    /// A dot for each share, with its interval.
    pub(crate) fn bins(&self, bins: &[Bin]) -> Markup {
        html! {
            @for bin in bins {
                @let x = percent(self.x.place(bin.at));
                @let y = |share| percent_from_top(self.y.place(share));
                @let [low, high] = bin.share.interval();
                line.interval x1=(x) x2=(x) y1=(y(low)) y2=(y(high)) {}
                circle.dot cx=(x) cy=(y(bin.share.value())) r="4" {
                    title { (figures::percent(bin.share.value())) " of " (figures::count(bin.share.trials)) }
                }
            }
        }
    }

    /// Shares that add up to one at each of some values, with the first at the bottom.
    pub(crate) fn stack(&self, values: &[f64], shares: &[Vec<f64>]) -> Markup {
        let layers = shares[0].len();
        let floor = [[values[values.len() - 1], 0.0], [values[0], 0.0]];
        stretched(html! {
            // Each layer reaches the floor and covers part of the one before, which leaves no seams.
            @for layer in (0..layers).rev() {
                @let top = values.iter().zip(shares).map(|(&x, all)| [x, all[..=layer].iter().sum()]);
                polygon.shaded style=(shade(layer, layers)) points=(self.points(top.chain(floor))) {}
            }
        })
    }

    fn points(&self, points: impl IntoIterator<Item = [f64; 2]>) -> String {
        let point =
            |[x, y]: [f64; 2]| format!("{:.2},{:.2}", self.x.place(x), 100.0 - self.y.place(y));
        points.into_iter().map(point).collect::<Vec<_>>().join(" ")
    }
}

fn percent_from_top(place: f64) -> String {
    percent(100.0 - place)
}
