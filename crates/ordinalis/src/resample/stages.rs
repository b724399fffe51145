//! A sum of the fits of several stages, each of which starts from the sum before it.

use super::held_out::Stage;
use super::{Descent, HeldOut, Pooled, Schedule, Starts, Stopped, Trainee};
use crate::base::{Progress, Result};
use crate::num::{add_scaled, logistic};

/// Each fold's score is its offset plus, for each stage, a factor times what that stage's fit learned.
pub(super) struct Sum<T> {
    /// Those of one stage after another's, each with a factor.
    pub(super) trainees: Vec<T>,
    pub(super) factors: Vec<f64>,
    /// By fold.
    pub(super) offsets: Vec<f64>,
    scores: Vec<Vec<f64>>,
    pub(super) stopped: Stopped,
}

/// All that it takes to train a stage. `new` makes a fit from its number and the scores that it is to move.
pub(super) struct Trainer<'a, 'p, F> {
    pub(super) held: &'a HeldOut,
    pub(super) schedule: Schedule,
    pub(super) progress: &'p Progress,
    pub(super) new: F,
}

impl<'a, T: Trainee + AsMut<Descent<'a>>, F: Fn(usize, Descent<'a>) -> T> Trainer<'a, '_, F> {
    /// The fits of one stage alone, whose numbers begin at `first`.
    pub(super) fn begin(&self, stage: &'a Stage, first: usize) -> Result<Sum<T>> {
        Ok(self.train(stage, first, &[])?.0)
    }

    /// Adds a stage's departure from a sum, as far as the held-out evidence supports one. A sum that
    /// does not predict that evidence at all gives way to it.
    pub(super) fn depart(
        &self,
        mut sum: Sum<T>,
        stage: &'a Stage,
        predicts: bool,
    ) -> Result<Sum<T>> {
        /// The held-out loss that a departure must gain to count half: about one nat since its length
        /// was chosen on that loss, and one for prior odds of 3 to 1 against it.
        const CHANCE: f64 = 2.0;
        let (departure, loss) = self.train(stage, sum.trainees.len(), &sum.scores)?;
        // Averaging over "none" and "this one" by their held-out likelihoods shrinks a doubtful departure.
        let without = stage.validation.loss(&sum.pooled(self.held).held_out, self.progress)?;
        let without = without.min(-stage.validation.regress(&[], self.progress)?.log_likelihood);
        let share = match predicts {
            true if loss < without => logistic(without - loss - CHANCE),
            _ => f64::from(!predicts),
        };
        for (base, scores) in sum.scores.iter_mut().zip(&departure.scores) {
            base.iter_mut().for_each(|score| *score *= 1.0 - share);
            add_scaled(base, share, scores);
        }
        sum.include(departure, share);
        Ok(sum)
    }

    /// With the held-out loss. The scores, which include the bases, are those of the step that was kept.
    fn train(&self, stage: &'a Stage, first: usize, bases: &[Vec<f64>]) -> Result<(Sum<T>, f64)> {
        let (Stage { training, validation, .. }, progress) = (stage, self.progress);
        let start = |(fold, evidence): (usize, _)| {
            let descent =
                Descent::new(evidence, validation.votes, bases.get(fold).cloned(), progress)?;
            Ok((self.new)(first + fold, descent))
        };
        let mut trainees: Vec<T> = training.iter().enumerate().map(start).collect::<Result<_>>()?;
        let (mut starts, mut scores) = (Starts::default(), vec![Vec::new(); trainees.len()]);
        let held_out = |trainees: &mut [T]| {
            let scores: Vec<_> = trainees.iter_mut().map(|one| &one.as_mut().scores[..]).collect();
            Pooled::new(&scores, self.held).held_out
        };
        let beaten = |trainees: &mut [T]| stage.is_beaten(&held_out(trainees), progress);
        let look = |trainees: &mut [T]| {
            validation
                .loss_from(&mut starts, &held_out(trainees), progress)
                .map(|loss| (loss, loss))
        };
        let keep = |trainees: &mut [T]| {
            let both = scores.iter_mut().zip(trainees);
            both.for_each(|(kept, one)| kept.clone_from(&one.as_mut().scores));
        };
        let (stopped, loss) = self.schedule.race(&mut trainees, progress, look, keep, beaten)?;
        let (factors, offsets) = (vec![1.0; trainees.len()], vec![0.0; trainees.len()]);
        Ok((Sum { trainees, factors, offsets, scores, stopped }, loss))
    }
}

impl<T> Sum<T> {
    pub(super) fn pooled(&self, held: &HeldOut) -> Pooled {
        Pooled::new(&Vec::from_iter(self.scores.iter().map(Vec::as_slice)), held)
    }

    /// The same with each fold's scores standardised, and then multiplied by `loading`.
    pub(super) fn loaded(mut self, pooled: &Pooled, loading: f64) -> Self {
        let folds = pooled.standards.len();
        for (fold, standard) in pooled.standards.iter().enumerate() {
            let scores = self.scores[fold].iter_mut().chain([&mut self.offsets[fold]]);
            scores.for_each(|score| *score = loading * standard.apply(*score));
            let factors = self.factors.iter_mut().skip(fold).step_by(folds);
            factors.for_each(|factor| *factor *= loading * standard.scale);
        }
        self
    }

    pub(super) fn plus(mut self, other: Self) -> Self {
        self.scores
            .iter_mut()
            .zip(&other.scores)
            .for_each(|(own, more)| add_scaled(own, 1.0, more));
        self.include(other, 1.0);
        self
    }

    /// Takes on the fits of another sum, but not its scores.
    fn include(&mut self, other: Self, share: f64) {
        add_scaled(&mut self.offsets, share, &other.offsets);
        self.trainees.extend(other.trainees);
        self.factors.extend(other.factors.iter().map(|factor| share * factor));
        self.stopped = Stopped {
            steps: self.stopped.steps + other.stopped.steps,
            cut_short: self.stopped.cut_short || other.stopped.cut_short,
        };
    }
}
