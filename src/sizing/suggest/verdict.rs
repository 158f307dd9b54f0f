//! Why a suggestion has so many pools, and what the table of waits alone would not make plain.

use itertools::Itertools as _;

use super::options::Kill;
use super::proposal::Proposal;
use super::tenants::{Tenants, is_mappable};
use crate::hive::stored::EntityType;
use crate::sizing::history::History;
use crate::text::{count, some_of, whole_duration};

pub(super) fn reason(proposal: &Proposal<'_>, tenants: &Tenants) -> &'static str {
    let history = proposal.history;
    let has_no_users = history.lacks.contains(&EntityType::User);
    if proposal.slots.len() > 1 {
        "Short queries get a pool of their own, so that they do not wait behind long ones."
    } else if tenants.ranked != [None] {
        "One pool is as good as several here: no split of these AMs shortens the waits by much."
    } else if has_no_users && history.is_log {
        "One pool: this log names no user, as Hive 3 logs none until a plan is active. Activate this plan, and suggest again from the log of a busy day under it."
    } else if has_no_users {
        "One pool: the history names no user. If a column has them, give --column user=HEADER."
    } else if unmappable_names(history).is_empty() {
        "One pool: no user or application has sent enough queries to tell how it behaves."
    } else {
        "One pool: the history names nobody whom a mapping could match. Hive needs names in lower case."
    }
}

fn unmappable_names(history: &History) -> Vec<&String> {
    let clients = history.clients.iter();
    let names = clients.flat_map(|client| client.application.iter().chain([&client.user]));
    names.filter(|name| !name.is_empty() && !is_mappable(name)).unique().collect()
}

pub(super) fn cautions(proposal: &Proposal<'_>, span_ms: i64) -> Vec<String> {
    let history = proposal.history;
    let mut cautions = too_few_slots(proposal, span_ms);
    let finished = || history.queries.iter().map(|query| i64::from(query.run_ms));
    let running = || history.running.iter().map(|query| query.run_ms);
    if let Some(limit) = proposal.kill.limit() {
        let killed = finished().chain(running()).filter(|&run| run > limit).count();
        if killed > 0 {
            let all = finished().len() + running().len();
            cautions.push(format!("the goal would have killed {killed} of the {all} queries."));
        }
    }
    if let Some(longest) = running().max()
        && Some(longest) > finished().max()
    {
        let counts = if proposal.kill == Kill::Runaways {
            "counts towards the KILL limits, but "
        } else {
            ""
        };
        cautions.push(format!(
            "the longest query had not ended with the log, after {}. It {counts}is not among the waits.",
            whole_duration(longest)
        ));
    }
    let unmappable = unmappable_names(history);
    if !unmappable.is_empty() {
        cautions.push(format!(
            "these are not told apart, as a mapping needs a plain name in lower case: {}.",
            some_of(unmappable.iter().map(|name| format!("`{name}`")), 3)
        ));
    }
    let clients = history.queries.iter().map(|query| &history.clients[query.client as usize]);
    let requests = clients.filter(|client| client.requested_pool.is_some()).count();
    if requests > 0 {
        cautions.push(format!(
            "queries that ask for a pool with wmPool count as if they did not: {requests}. Hive runs them unmanaged unless a mapping grants that pool."
        ));
    }
    cautions.into_iter().map(|caution| format!("Mind: {caution}")).collect()
}

/// Where there is more work than slots, the queue only grows.
fn too_few_slots(proposal: &Proposal<'_>, span_ms: i64) -> Vec<String> {
    let mut run_ms = vec![0; proposal.slots.len()];
    for query in proposal.queries_until_killed() {
        run_ms[query.rank] += i64::from(query.run_ms);
    }
    let busy_slots = |run_ms: i64| usize::try_from(run_ms / span_ms).unwrap_or(0);
    let busy = busy_slots(run_ms.iter().sum());
    if busy >= proposal.ams() {
        return vec![format!(
            "there are too few AMs for any plan. These queries keep {busy} slots or more busy on average."
        )];
    }
    let mut cautions = Vec::new();
    for ((pool, &slots), run_ms) in proposal.pool_names().iter().zip(&proposal.slots).zip(run_ms) {
        if busy_slots(run_ms) >= slots {
            cautions.push(format!(
                "`{pool}` gets more work than its {} can do, so its queue grows for as long as this load lasts.",
                count(slots, "slot")
            ));
        }
    }
    cautions
}
