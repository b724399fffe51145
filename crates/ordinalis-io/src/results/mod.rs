//! The columns of each table of results, for the command line and Python alike.

mod answers;
mod inference;
mod items;

pub use answers::*;
pub use inference::*;
pub use items::*;

use crate::{Field, Values};

fn texts<T>(name: &str, rows: &[T], of: impl Fn(&T) -> String) -> Field<'static> {
    Field::new(name, Values::Text(rows.iter().map(|row| of(row).into()).collect()))
}

fn numbers<T>(name: &str, rows: &[T], of: impl Fn(&T) -> f64) -> Field<'static> {
    Field::new(name, Values::Numbers(rows.iter().map(of).collect()))
}

fn integers<T>(name: &str, rows: &[T], of: impl Fn(&T) -> usize) -> Field<'static> {
    Field::new(name, Values::Integers(rows.iter().map(|row| of(row) as i64).collect()))
}
