//! The cluster cannot run all the Tez AMs that a plan needs.

use crate::capacity::memory::Mib;
use crate::lint::Hits;
use crate::lint::view::View;

pub(super) fn check(view: &View<'_>, hits: &mut Hits<'_>) {
    let Some((cluster, am)) = view.cluster.and_then(|cluster| Some((cluster, cluster.am_memory?)))
    else {
        return;
    };
    let (name, slots) = (&view.plan.name, view.stored.total_parallelism());
    let (all, in_queue) = (slots + cluster.session_ams.0, slots + cluster.session_ams.1);
    if let Some((limit, fit)) =
        cluster.am_limit().zip(cluster.ams_within_limit()).filter(|(_, fit)| in_queue > *fit)
    {
        let needed = Mib(in_queue.saturating_mul(am.0));
        let message = format!(
            "plan `{}` needs {in_queue} Tez AMs ({needed}), and the queue's AM limit of {} holds {fit}",
            name.value,
            limit.about()
        );
        hits.add([], hits.warning(&name.span, message).help(format!("take {} off the pools' parallelism, or raise the queue's maximum-am-resource-percent", in_queue - fit)));
    }
    if let Some(fit) = cluster.ams_beside_daemons().filter(|&fit| all > fit) {
        let message = format!(
            "plan `{}` needs {all} Tez AMs of {am}, and there is room for {fit} beside the daemons",
            name.value
        );
        hits.add(
            [],
            hits.warning(&name.span, message)
                .help("`hiveplan size --plan` gives daemons that leave room"),
        );
    }
}
