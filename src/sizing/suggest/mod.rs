//! `suggest`: a first plan from past queries.

mod evidence;
mod split;
mod tenants;

use std::str::FromStr;

use evidence::Proposal;
use itertools::Itertools as _;
use split::{Visit, split};
use tenants::{Tenants, is_mappable};

use crate::hive::routing::route;
use crate::hive::trigger::CounterKind;
use crate::plan::Plan;
use crate::plan::units::amount;
use crate::plan::yaml::PlanFile;
use crate::plan::{Tests, load_file};
use crate::sizing::history::History;
use crate::sizing::simulate::{InvalidGoal, Rules, SimulationError, WaitGoal, tune};
use crate::text::diagnostic::Finding;
use crate::text::diagnostic::Unreadable;
use crate::text::source::Source;
use crate::text::{duration, some_of};

const FEWEST_QUERIES: usize = 100;
const SHORTEST_SPAN_MS: i64 = 10 * 60_000;
/// By how many there are.
const NAMES: [&[&str]; 3] =
    [&["shared"], &["interactive", "batch"], &["interactive", "standard", "batch"]];

#[derive(Clone)]
pub(crate) enum Aim {
    Wait(WaitGoal),
    /// In milliseconds.
    KillAfter(i64),
}

impl FromStr for Aim {
    type Err = InvalidGoal;

    fn from_str(text: &str) -> Result<Self, InvalidGoal> {
        match text.trim().to_lowercase().strip_prefix("kill after ") {
            Some(limit) if limit.ends_with(char::is_alphabetic) => {
                Ok(Self::KillAfter(amount(limit, CounterKind::Time)?))
            }
            Some(_) => Err(crate::plan::units::BadAmount::TimeUnit.into()),
            None => text.parse().map(Self::Wait),
        }
    }
}

pub(crate) struct Wishes<'a> {
    pub name: &'a str,
    pub ams: usize,
    pub goals: &'a [Aim],
}

pub(crate) struct Suggestion {
    pub source: Source,
    /// Why it has so many pools, and what to beware of.
    pub verdict: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum NoSuggestion {
    #[error(
        "this is too little history to suggest a plan from: {queries} queries over {span}\n\
         It takes at least {FEWEST_QUERIES} queries over 10 minutes, and a whole busy day is better."
    )]
    TooLittle { queries: usize, span: String },
    #[error("these goals need {needed} Tez AMs on this history, and there are {ams}")]
    TooFewAms { needed: usize, ams: usize },
    #[error("the plan would be invalid")]
    Invalid(Vec<Finding>),
    #[error(transparent)]
    Simulation(#[from] SimulationError),
}

fn plan_of(sheet: &PlanFile) -> Result<(Plan, Source), NoSuggestion> {
    let source = Source::new("the suggestion", &sheet.text());
    // A suggestion has no bases.
    let open = |path: &std::path::Path| {
        Err(Unreadable::Io { path: path.to_owned(), cause: std::io::ErrorKind::NotFound.into() })
    };
    let plan = load_file(&source, &open, None, Tests::Kept).valid();
    Ok((plan.map_err(NoSuggestion::Invalid)?, source))
}

fn visits(history: &History, rank_of_client: &[usize]) -> Vec<Visit> {
    let visits = history.queries.iter();
    visits
        .map(|query| Visit {
            arrival: query.arrival(),
            run_ms: query.run_ms,
            rank: rank_of_client[query.client as usize],
        })
        .collect()
}

#[expect(clippy::cast_precision_loss, reason = "times are far below 2^53")]
pub(crate) fn suggest(history: &History, wishes: &Wishes<'_>) -> Result<Suggestion, NoSuggestion> {
    let queries = &history.queries;
    let span = queries
        .last()
        .zip(queries.first())
        .map_or(0, |(last, first)| last.arrival() - first.arrival());
    if queries.len() < FEWEST_QUERIES || span < SHORTEST_SPAN_MS {
        return Err(NoSuggestion::TooLittle {
            queries: queries.len(),
            span: duration(span as f64),
        });
    }
    let tenants = Tenants::of(history);
    let parts = split(&visits(history, &tenants.ranks), &tenants.means, wishes.ams);
    let (default, mut mappings) = tenants
        .mappings(history, &|rank| parts.iter().take_while(|part| part.ranks.end <= rank).count());
    let mut slots = parts.iter().map(|part| part.slots).collect_vec();
    // A pool that no mapping can reach gives its slots to the default one.
    let reached = (0..slots.len())
        .filter(|pool| *pool == default || mappings.values().contains(pool))
        .collect_vec();
    slots[default] += (0..slots.len())
        .filter(|pool| !reached.contains(pool))
        .map(|pool| slots[pool])
        .sum::<usize>();
    let renumbered = |pool: usize| reached.partition_point(|&other| other < pool);
    mappings.retain(|_, pool| {
        *pool = renumbered(*pool);
        reached.len() > 1
    });
    let kills = wishes
        .goals
        .iter()
        .filter_map(|goal| if let Aim::KillAfter(ms) = goal { Some(*ms) } else { None });
    let mut proposal = Proposal {
        history,
        pools: NAMES[reached.len() - 1]
            .iter()
            .zip(&reached)
            .map(|(name, &pool)| (*name, slots[pool]))
            .collect(),
        default: renumbered(default),
        mappings,
        kill_after: kills.min(),
    };
    let verdict = match (proposal.pools.len(), &tenants.ranked[..]) {
        (1, [None]) => {
            "One pool: the history names nobody whom a mapping could match. Hive needs names in lower case."
        }
        (1, _) => {
            "One pool is as good as several here: no split of these AMs shortens the waits by much."
        }
        _ => "Short queries get a pool of their own, so that they do not wait behind long ones.",
    };
    let stored = plan_of(&proposal.skeleton(wishes.name))?.0.lower();
    let routes = history.clients.iter().map(|client| {
        let pool = route(&stored, client, false).pool;
        proposal.pools.iter().position(|(name, _)| Some(*name) == pool).unwrap_or(proposal.default)
    });
    let routed = visits(history, &routes.collect_vec());
    meet_goals(&mut proposal, &routed, wishes)?;
    let verdict = std::iter::once(verdict.to_owned())
        .chain(cautions(&proposal, span, wishes.ams))
        .collect_vec();
    Ok(Suggestion { source: plan_of(&proposal.sheet(wishes.name, &routed, &verdict))?.1, verdict })
}

/// What the table of waits alone would not make plain.
fn cautions(proposal: &Proposal<'_>, span_ms: i64, ams: usize) -> impl Iterator<Item = String> {
    let runs = proposal.history.queries.iter().map(|query| i64::from(query.run_ms));
    let busy =
        runs.clone().map(|run| run.min(proposal.kill_after.unwrap_or(run))).sum::<i64>() / span_ms;
    let killed =
        runs.clone().filter(|&run| proposal.kill_after.is_some_and(|limit| run > limit)).count();
    let clients = proposal.history.clients.iter();
    let names = clients.flat_map(|client| client.application.iter().chain([&client.user]));
    let unmapped = some_of(
        names
            .filter(|name| !name.is_empty() && !is_mappable(name))
            .unique()
            .map(|name| format!("`{name}`")),
        3,
    );
    [
        usize::try_from(busy).is_ok_and(|busy| busy >= ams).then(|| {
            format!("Mind: there are too few AMs for any plan. These queries keep {busy} slots or more busy on average.")
        }),
        (killed > 0).then(|| format!("Mind: the goal would have killed {killed} of the {} queries.", runs.count())),
        (!unmapped.is_empty()).then(|| {
            format!("Mind: these are not told apart, as a mapping needs a plain name in lower case: {unmapped}.")
        }),
    ]
    .into_iter()
    .flatten()
}

/// Pools with a goal get the slots that it needs, from whichever others have the most to spare.
fn meet_goals(
    proposal: &mut Proposal<'_>,
    routed: &[Visit],
    wishes: &Wishes<'_>,
) -> Result<(), NoSuggestion> {
    let goals = wishes
        .goals
        .iter()
        .filter_map(|goal| if let Aim::Wait(goal) = goal { Some(goal.clone()) } else { None });
    let mut goals = goals.collect_vec();
    if goals.is_empty() {
        return Ok(());
    }
    if let [(only, _)] = proposal.pools[..] {
        goals
            .iter_mut()
            .filter(|goal| NAMES[2].contains(&goal.pool.as_str()))
            .for_each(|goal| only.clone_into(&mut goal.pool));
    }
    let (plan, _) = plan_of(&proposal.sheet(wishes.name, routed, &[]))?;
    let tuned =
        tune(&plan, &goals, proposal.history, Rules::of(&plan, None, false, false)?, &|_| {})?.plan;
    let least = proposal.pools.iter().map(|(name, _)| {
        if goals.iter().any(|goal| goal.pool == *name) {
            tuned.pools[*name].parallelism.try_into().unwrap_or(1)
        } else {
            1
        }
    });
    let least: Vec<usize> = least.collect();
    if least.iter().sum::<usize>() > wishes.ams {
        return Err(NoSuggestion::TooFewAms { needed: least.iter().sum(), ams: wishes.ams });
    }
    let pools = &mut proposal.pools;
    while let Some(short) = (0..pools.len()).find(|&pool| pools[pool].1 < least[pool]) {
        let richest = (0..pools.len())
            .max_by_key(|&pool| pools[pool].1.saturating_sub(least[pool]))
            .unwrap_or(short);
        pools[richest].1 -= 1;
        pools[short].1 += 1;
    }
    Ok(())
}
