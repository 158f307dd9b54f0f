//! The cluster cannot run all the Tez AMs that a plan needs.

use crate::project::lint::Hits;
use crate::project::lint::view::View;
use crate::sizing::capacity::memory::Mib;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let Some(cluster) = view.cluster.filter(|_| !view.plan.pools.is_empty()) else { return };
    if let Some(why) = &cluster.queue.refusal {
        let finding = hits.warning(&why.span, format!("no Tez AM can start: {}", why.value));
        return hits.add(
            [],
            finding.help("the AMs need a running leaf queue, and containers of their size"),
        );
    }
    let Some(am) = cluster.am_memory else { return };
    let (name, (all, in_queue)) = (&view.plan.name, cluster.ams(view.stored.total_parallelism()));
    let mut report = |ams: i64, room: String, help: String| {
        let message = format!(
            "plan `{}` needs {ams} Tez AMs ({}), and {room}",
            name.value,
            Mib(ams.saturating_mul(am.0))
        );
        hits.add([], hits.warning(&name.span, message).help(help));
    };
    let fewer = |fit: i64| {
        format!(
            "take {} off the pools' parallelism",
            (in_queue - fit + cluster.servers - 1) / cluster.servers
        )
    };
    if let Some((limit, fit)) =
        cluster.am_limit().zip(cluster.ams_within_limit()).filter(|(_, fit)| in_queue > *fit)
    {
        let is_within_queue =
            cluster.queue.guaranteed.is_some_and(|size| in_queue.saturating_mul(am.0) <= size.0);
        let otherwise = match cluster.am_share {
            (..1.0, _) if is_within_queue => "raise the queue's maximum-am-resource-percent",
            _ if is_within_queue => "raise the queue's user-limit-factor",
            _ => "enlarge the queue",
        };
        report(
            in_queue,
            format!("the queue's AM limit of {} holds {fit}", limit.about()),
            format!("{}, or {otherwise}", fewer(fit)),
        );
    }
    if let Some(most) =
        cluster.queue.most_applications.as_deref().copied().filter(|&most| in_queue > most)
    {
        let otherwise = "raise the queue's maximum-applications or max-parallel-apps";
        report(
            in_queue,
            format!("their queue runs {most} applications at most"),
            format!("{}, or {otherwise}", fewer(most)),
        );
    }
    let among_daemons = cluster
        .ams_in_queue_of(cluster.queue.ceiling)
        .filter(|_| cluster.queue.has_daemons == Some(true));
    if let Some(fit) = cluster.ams_beside_daemons().filter(|&fit| all > fit) {
        report(
            all,
            format!("there is room for {fit} beside the daemons"),
            "`hiveplan size --plan` gives daemons that leave room".to_owned(),
        );
    } else if let Some(fit) = among_daemons.filter(|&fit| in_queue > fit) {
        report(
            in_queue,
            format!("the daemons leave room for {fit} in their queue"),
            format!("{}, enlarge the queue, or give the AMs one of their own", fewer(fit)),
        );
    }
}
