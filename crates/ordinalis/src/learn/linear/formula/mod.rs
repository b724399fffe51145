//! Formulas such as `y ~ age * country + log(income) + (1 | rater)`, and the columns that they make.

mod basis;
mod expansion;
mod expression;
mod parse;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::HashMap;

pub(crate) use expansion::Expansion;
use expression::Expression;

use crate::base::Result;

/// A term: the product of some variables, given by their rising indices.
pub(super) type Product = Vec<usize>;

/// A formula with its operators multiplied out.
#[derive(Clone, Debug, Default)]
pub(super) struct Formula {
    pub(super) response: Option<String>,
    /// The terms of the score: main effects first, then interactions by their order.
    pub(super) terms: Vec<Product>,
    /// The variables that enter the score with a coefficient of 1.
    pub(super) offsets: Vec<usize>,
    /// The column of a random intercept.
    pub(super) group: Option<String>,
    variables: Vec<Variable>,
    known: HashMap<String, usize>,
}

/// One factor of a term.
#[derive(Clone, Debug)]
struct Variable {
    label: String,
    expression: Expression,
    reading: Reading,
}

#[derive(Clone, Debug, PartialEq)]
enum Reading {
    /// As numbers or as categories, whichever the column holds.
    Plain,
    Category {
        reference: Option<String>,
    },
    Polynomial {
        degree: usize,
    },
    Spline {
        columns: usize,
    },
}

impl Formula {
    /// Reads a formula in which `.` stands for the columns `rest`.
    pub(super) fn parse(text: &str, rest: &[&str]) -> Result<Self> {
        parse::formula(text, rest)
    }

    /// Every one of these columns as it is.
    pub(super) fn of_columns(columns: &[&str]) -> Self {
        let mut formula = Self::default();
        formula.terms = columns.iter().map(|name| vec![formula.column(name)]).collect();
        formula
    }

    /// The terms that a setting names: a column, the label of a term, or a piece of a formula.
    pub(super) fn terms_named(&mut self, text: &str, columns: &[&str]) -> Result<Vec<Product>> {
        if columns.contains(&text) {
            return Ok(vec![vec![self.column(text)]]);
        }
        if text == "." {
            return Ok(self.terms.clone());
        }
        match self.terms.iter().find(|term| self.label(term) == text) {
            Some(term) => Ok(vec![term.clone()]),
            None => parse::terms(text, self),
        }
    }

    /// `age` or `age:country`.
    pub(super) fn label(&self, term: &[usize]) -> String {
        let labels: Vec<&str> = term.iter().map(|&index| &*self.variables[index].label).collect();
        labels.join(":")
    }

    /// The columns that a term reads.
    pub(super) fn columns_of<'a>(&'a self, term: &'a [usize]) -> impl Iterator<Item = &'a str> {
        term.iter().flat_map(|&index| &self.variables[index].expression.columns).map(String::as_str)
    }

    /// Every column that the formula names, even if only to remove it.
    pub(super) fn mentioned(&self) -> impl Iterator<Item = &str> {
        self.variables.iter().flat_map(|variable| &variable.expression.columns).map(String::as_str)
    }

    /// The columns that `C()` declares to be categories.
    pub(super) fn categories(&self) -> impl Iterator<Item = &str> {
        let declared = |variable: &&Variable| matches!(variable.reading, Reading::Category { .. });
        self.variables.iter().filter(declared).map(|variable| &*variable.label)
    }

    fn column(&mut self, name: &str) -> usize {
        let expression = Expression::column(name);
        self.add(Variable { label: name.to_owned(), expression, reading: Reading::Plain })
    }

    /// The index of a variable, which is added if it is new. `x` and `C(x)` are one variable.
    fn add(&mut self, variable: Variable) -> usize {
        let key = match variable.reading {
            Reading::Plain | Reading::Category { .. } => format!("{:?}", variable.expression),
            _ => format!("{:?} {:?}", variable.expression, variable.reading),
        };
        let index = *self.known.entry(key).or_insert(self.variables.len());
        match self.variables.get_mut(index) {
            None => self.variables.push(variable),
            Some(known) => match (&known.reading, &variable.reading) {
                (Reading::Plain, _) | (_, Reading::Category { reference: Some(_) }) => {
                    known.reading = variable.reading;
                }
                _ => {}
            },
        }
        index
    }
}
