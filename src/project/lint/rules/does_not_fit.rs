//! The cluster cannot run all the Tez AMs that a plan needs.

use itertools::Itertools as _;

use crate::project::lint::Hits;
use crate::project::lint::view::View;
use crate::sizing::capacity::cluster::Cluster;
use crate::sizing::capacity::memory::Mib;
use crate::sizing::capacity::yarn::limit::{Limit, LimitKind};
use crate::text::source::Span;

/// Of each topic, only the tightest limit is reported.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    AmLimit,
    Applications,
    Room,
}

fn topic(limit: &Limit) -> Topic {
    match limit.kind {
        LimitKind::AmLimit => Topic::AmLimit,
        LimitKind::MaximumApplications
        | LimitKind::MaxParallelApps(_)
        | LimitKind::UserMaxParallelApps => Topic::Applications,
        _ => Topic::Room,
    }
}

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let Some(cluster) = view.cluster else { return };
    if view.plan.pools.is_empty() {
        return;
    }
    if let Some(why) = &cluster.queue.refusal {
        return no_am_starts(hits, &why.span, why);
    }
    let (name, slots) = (&view.plan.name, view.stored.total_parallelism());
    let exceeded = cluster.exceeded_limits(slots).collect_vec();
    let mut refusals = exceeded
        .iter()
        .filter(|limit| matches!(limit.kind, LimitKind::QueueName | LimitKind::MaximumAllocation));
    if let Some(limit) = refusals.next() {
        return no_am_starts(
            hits,
            limit.span.as_ref().unwrap_or(&name.span),
            &limit.describe(limit.most),
        );
    }
    let excess = |limit: &Limit| cluster.ams_under(limit, slots) - limit.most.ams;
    let tightest_first = exceeded.into_iter().sorted_by_key(|limit| (topic(limit), -excess(limit)));
    for limit in tightest_first.dedup_by(|a, b| topic(a) == topic(b)) {
        let ams = cluster.ams_under(limit, slots);
        let memory = cluster.am_memory().map(|am| Mib(ams.saturating_mul(am.0)));
        let message = format!(
            "plan `{}` needs {ams} Tez AMs{}, and {}",
            name.value,
            memory.map(|memory| format!(" ({memory})")).unwrap_or_default(),
            limit.describe(limit.most)
        );
        let fewer = (excess(limit) + cluster.servers - 1) / cluster.servers;
        let mut help = remedy(limit, cluster, memory).to_owned();
        if fewer < slots && limit.kind != LimitKind::Nodes {
            help = format!("take {fewer} off the pools' parallelism, or {help}");
        }
        hits.add([], hits.warning(&name.span, message).help(help));
    }
}

fn no_am_starts(hits: &mut Hits<'_>, at: &Span, why: &str) {
    let finding = hits.warning(at, format!("no Tez AM can start: {why}"));
    hits.add([], finding.help("the AMs need a running leaf queue, and containers of their size"));
}

/// `memory` is that of all AMs.
fn remedy(limit: &Limit, cluster: &Cluster, memory: Option<Mib>) -> &'static str {
    let is_within_queue = memory <= cluster.queue.guaranteed;
    match limit.kind {
        LimitKind::AmLimit if !is_within_queue => "enlarge the queue",
        LimitKind::AmLimit if cluster.queue.am_share < 1.0 => {
            "raise the queue's maximum-am-resource-percent"
        }
        LimitKind::AmLimit | LimitKind::UserLimit => {
            "raise the queue's user-limit-factor or its capacity"
        }
        LimitKind::MaximumApplications => {
            "raise maximum-applications; one user gets that times user-limit-factor and minimum-user-limit-percent"
        }
        LimitKind::MaxParallelApps(_) | LimitKind::UserMaxParallelApps => "raise max-parallel-apps",
        LimitKind::Nodes => "`hiveplan size --plan` gives daemons that leave room",
        _ if cluster.queue.has_daemons == Some(true) => {
            "enlarge the queue, or give the AMs one of their own"
        }
        _ => "enlarge the queue",
    }
}
