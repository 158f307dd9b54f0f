//! What a run tells as it goes.

use std::fmt;
use std::time::Duration;

use itertools::Itertools as _;

use super::dryness::{Bound, Busy};
use crate::change::drain::Wait;
use crate::change::migrate::Step;
use crate::text::span;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Progress<'a> {
    Stage {
        number: usize,
        total: usize,
    },
    Ran {
        step: &'a Step,
        number: usize,
        total: usize,
    },
    Loaded {
        instance: &'a str,
    },
    WillWait {
        wait: &'a Wait,
        has_metrics: bool,
        bound: Option<Bound>,
    },
    Waiting {
        waited: Duration,
        busy: &'a [Busy],
    },
    /// With `after`, time has settled it, and not the metrics.
    Dry {
        wait: &'a Wait,
        after: Option<Bound>,
    },
}

impl fmt::Display for Progress<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stage { number, total } => write!(f, "Stage {number} of {total}"),
            Self::Ran { step, number, total } => write!(f, "[{number}/{total}] {}", step.sql()),
            Self::Loaded { instance } => write!(f, "{instance} has loaded the change"),
            Self::WillWait { wait, has_metrics: false, bound: Some(bound) } => {
                write!(f, "With no metrics, the wait for `{}` is {bound}", wait.pool)
            }
            Self::WillWait { wait, bound, .. } => {
                write!(f, "Waiting until {wait}")?;
                bound.iter().try_for_each(|bound| write!(f, "; at most {bound}"))
            }
            Self::Waiting { waited, busy } => {
                write!(f, "  after {}: {}", span(*waited), busy.iter().format("; "))
            }
            Self::Dry { wait, after: None } => write!(f, "  {wait}"),
            Self::Dry { wait, after: Some(bound) } => {
                write!(f, "  `{}` counts as drained after {bound}", wait.pool)
            }
        }
    }
}
