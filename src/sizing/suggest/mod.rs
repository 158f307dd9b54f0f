//! `suggest`: a first plan from past queries.

mod evidence;
mod options;
mod proposal;
mod split;
mod tenants;
mod verdict;

use itertools::Itertools as _;
use options::Kill;
pub(crate) use options::{Goal, SuggestOptions};
use proposal::{POOL_NAMES, Proposal};
use tenants::Tenants;

use crate::plan::yaml::PlanFile;
use crate::plan::{Plan, Tests, load_file};
use crate::sizing::history::History;
use crate::sizing::simulate::{Rules, ServerSettings, SimulationError, WaitGoal, tune};
use crate::text::diagnostic::{Finding, Unreadable};
use crate::text::source::Source;
use crate::text::whole_duration;

const FEWEST_QUERIES: usize = 100;
const SHORTEST_SPAN_MS: i64 = 10 * 60_000;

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

fn load(file: &PlanFile) -> Result<(Plan, Source), NoSuggestion> {
    let source = Source::new("the suggestion", &file.text());
    // A suggestion has no bases.
    let open = |path: &std::path::Path| {
        Err(Unreadable::Io { path: path.to_owned(), cause: std::io::ErrorKind::NotFound.into() })
    };
    let plan = load_file(&source, &open, None, Tests::Kept).valid();
    Ok((plan.map_err(NoSuggestion::Invalid)?, source))
}

pub(crate) fn suggest(
    history: &History,
    options: &SuggestOptions<'_>,
    kill: Kill,
) -> Result<Suggestion, NoSuggestion> {
    let (queries, span) = (history.queries.len(), history.span_ms());
    if queries < FEWEST_QUERIES || span < SHORTEST_SPAN_MS {
        return Err(NoSuggestion::TooLittle { queries, span: whole_duration(span) });
    }
    let mut one_pool = Proposal::one_pool(history, options.name, kill, options.ams);
    let in_one_pool = one_pool.waits();
    let ways = Tenants::ways_to_tell_apart(history);
    let mut splits = Vec::new();
    for tenants in &ways {
        if let Some(split) = one_pool.split(tenants)? {
            let waits = split.waits();
            if waits.are_much_better_than(&in_one_pool) {
                splits.push((waits.cost, split));
            }
        }
    }
    let best = splits.into_iter().min_by(|one, other| one.0.total_cmp(&other.0));

    let (goals, mut cautions) = (options.wait_goals(), Vec::new());
    let proposal = if let Some((_, mut split)) = best {
        meet_goals(&mut split, &goals)?;
        if goals.is_empty() || split.waits().are_better_than(&in_one_pool) {
            split
        } else if meet_goals(&mut one_pool, &goals).is_ok() {
            one_pool
        } else {
            cautions.push("Mind: one pool would have shorter waits on the whole, but does not meet the goals.".to_owned());
            split
        }
    } else {
        meet_goals(&mut one_pool, &goals)?;
        one_pool
    };
    let mut verdict = vec![verdict::reason(&proposal, &ways[0]).to_owned()];
    verdict.extend(cautions);
    verdict.extend(verdict::cautions(&proposal, span));
    Ok(Suggestion { source: load(&evidence::plan_file(&proposal, &verdict))?.1, verdict })
}

/// Pools with a goal get the slots that it needs, from whichever others have the most to spare.
fn meet_goals(proposal: &mut Proposal<'_>, goals: &[&WaitGoal]) -> Result<(), NoSuggestion> {
    if goals.is_empty() {
        return Ok(());
    }
    let mut goals = goals.iter().copied().cloned().collect_vec();
    if let [only] = proposal.pool_names() {
        for goal in goals.iter_mut().filter(|goal| POOL_NAMES[2].contains(&goal.pool.as_str())) {
            (*only).clone_into(&mut goal.pool);
        }
    }
    let (plan, _) = load(&evidence::plan_file(proposal, &[]))?;
    let rules = Rules::of(&plan, None, ServerSettings::default())?;
    let tuned = tune(&plan, &goals, proposal.history, rules, &|_| {})?.plan;
    let least = proposal.pool_names().iter().map(|name| {
        if goals.iter().any(|goal| goal.pool == *name) {
            tuned.pools[*name].parallelism.try_into().unwrap_or(1)
        } else {
            1
        }
    });
    let least: Vec<usize> = least.collect();
    if least.iter().sum::<usize>() > proposal.ams() {
        return Err(NoSuggestion::TooFewAms { needed: least.iter().sum(), ams: proposal.ams() });
    }
    let slots = &mut proposal.slots;
    while let Some(short) = (0..slots.len()).find(|&pool| slots[pool] < least[pool]) {
        let spare = |pool: &usize| slots[*pool].saturating_sub(least[*pool]);
        let richest = (0..slots.len()).max_by_key(spare).unwrap_or(short);
        slots[richest] -= 1;
        slots[short] += 1;
    }
    Ok(())
}
