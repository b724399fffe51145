//! A plan for people to read.

use std::fmt;

use super::{Plan, Purchase};
use crate::base::{counted, filled_table};

impl Plan {
    /// What to expect without buying anything.
    #[doc(hidden)]
    pub fn now(&self) -> Purchase {
        let nothing = self.purchases.iter().find(|one| one.grades + one.votes == 0);
        nothing.copied().unwrap_or(self.purchases[0])
    }

    /// The findings, a sentence each.
    #[doc(hidden)]
    pub fn advice(&self) -> Vec<String> {
        let (best, now, mut advice) = (self.purchases[0], self.now(), Vec::new());
        if best.grades + best.votes > 0 {
            let amounts = [(best.grades, "grade"), (best.votes, "vote")].into_iter();
            let amounts: Vec<_> =
                amounts.filter(|one| one.0 > 0).map(|(count, noun)| counted(count, noun)).collect();
            let gain = match now.mae.is_nan() {
                true => format!(
                    "reliability should rise from {:.2} to {:.2}",
                    now.reliability, best.reliability
                ),
                false => format!("mean error should fall from {:.3} to {:.3}", now.mae, best.mae),
            };
            advice.push(format!("Buy {}: the {gain}.", amounts.join(" and ")));
        }
        if let (Some(worth), Some(grade), Some(vote)) =
            (self.grade_in_votes, self.budget.grade, self.budget.vote)
        {
            advice.push(match worth.is_finite() {
                true => format!(
                    "One grade is worth {} votes, and costs as much as {}.",
                    rough(worth),
                    rough(grade / vote)
                ),
                false => {
                    "No number of votes would do as much as the grades that the budget buys.".into()
                }
            });
        }
        if let Some((votes, target)) = self.votes_needed.zip(self.budget.reliability) {
            advice.push(match votes {
                0.0 => format!(
                    "The reliability is {:.2}, which already meets {target}.",
                    now.reliability
                ),
                f64::INFINITY => {
                    format!("No practical number of votes would bring the reliability to {target}.")
                }
                _ => format!("A reliability of {target} needs about {} more votes.", rough(votes)),
            });
        }
        advice
    }
}

/// Two significant digits, which is all that a forecast has.
fn rough(value: f64) -> String {
    let power = value.max(1e-9).log10().floor() as i32 - 1;
    let rounded = (value / 10f64.powi(power)).round() * 10f64.powi(power);
    format!("{rounded:.*}", (-power).max(0) as usize)
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_graded = !self.now().mae.is_nan();
        let if_graded = |cell: String| if is_graded { cell } else { String::new() };
        let row = |one: &Purchase| {
            [
                if_graded(one.grades.to_string()),
                one.votes.to_string(),
                format!("{:.2}", one.cost),
                if_graded(format!("{:.3}", one.mae)),
                format!("{:.3}", one.reliability),
            ]
        };
        let header = ["grades", "votes", "cost", "mean error", "reliability"];
        let table = filled_table(header, self.purchases.iter().map(row));
        write!(f, "{table}\n\n{}", self.advice().join("\n"))
    }
}
