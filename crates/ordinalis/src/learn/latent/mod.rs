//! Scores that are part features and part the item's own, with their uncertainty.
//!
//! An item's score is `weights · features + own`, with a normal prior on each block of weights and on
//! the own parts. The spreads of those priors, the votes' sharpness and the raters are fitted by
//! Laplace's approximation of the marginal likelihood. No matrix of items by items or of columns by
//! columns is ever formed: steps and posterior draws both come from conjugate gradients.
//!
//! `fill`, `suggest`, the linear model of wide data and the fit of the raters all rest on this.

mod columns;
mod draws;
mod fit;
mod layout;
mod raters;
mod system;
#[cfg(test)]
mod tests;
mod tune;

pub(crate) use draws::{Draws, Eight, noise_factor};
pub(crate) use fit::{Latent, LatentSettings};
pub(crate) use layout::Layout;
pub(crate) use raters::Shrunk;
pub(crate) use system::System;
