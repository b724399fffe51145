//! The result of a chi-squared test.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::chi_squared_above;
use crate::base::decimal;

/// The result of a test whose statistic is chi-squared if its hypothesis holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChiSquaredTest {
    /// The statistic.
    pub statistic: f64,
    /// Its degrees of freedom.
    pub df: usize,
    /// The chance of a statistic as large, if the hypothesis holds.
    pub p_value: f64,
}

impl fmt::Display for ChiSquaredTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "chi-squared {:.3} on {} df, p = {}",
            self.statistic,
            self.df,
            decimal(self.p_value)
        )
    }
}

/// A test, or why it could not be made.
pub(crate) type Verdict = Result<ChiSquaredTest, String>;

impl ChiSquaredTest {
    pub(crate) fn of(statistic: Option<f64>, df: usize) -> Verdict {
        match statistic.filter(|statistic| statistic.is_finite()) {
            _ if df == 0 => Err("it has no coefficient of its own".into()),
            None => Err("its estimates have no covariance".into()),
            Some(statistic) => Ok(Self {
                statistic: statistic.max(0.0),
                df,
                p_value: chi_squared_above(statistic, df),
            }),
        }
    }
}
