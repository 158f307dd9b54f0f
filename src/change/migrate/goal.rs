//! One wanted plan, with the hints that only a plan file can give.

use std::collections::BTreeMap;

use crate::hive::statement::Edit;
use crate::hive::stored::{Entity, StoredPlan};
use crate::plan::Plan;

#[derive(Clone, Debug, Default)]
pub(crate) struct Goal<'a> {
    pub name: String,
    pub plan: StoredPlan,
    pub renamed_from: Option<&'a str>,
    /// The former name or path of each pool that states one.
    pub(super) former_pools: BTreeMap<&'a str, &'a str>,
    pub(super) description: Option<&'a str>,
    descriptions: BTreeMap<Object<'a>, &'a str>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Object<'a> {
    Pool(&'a str),
    Trigger(&'a str),
    Mapping(&'a Entity),
}

impl<'a> Goal<'a> {
    pub(crate) fn declared(plan: &'a Plan) -> Self {
        let pools = plan.pools.iter().map(|(path, pool)| (Object::Pool(path), &pool.notes));
        let triggers =
            plan.triggers.iter().map(|(name, trigger)| (Object::Trigger(name), &trigger.notes));
        let mappings = plan.mappings.iter().flat_map(|group| {
            group.entities.iter().map(|entity| (Object::Mapping(entity), &group.notes))
        });
        let described = pools.chain(triggers).chain(mappings);
        Self {
            name: plan.name.value.clone(),
            plan: plan.lower(),
            renamed_from: plan.renamed_from.as_deref(),
            former_pools: plan
                .pools
                .iter()
                .filter_map(|(path, pool)| Some((path.as_str(), pool.renamed_from.as_deref()?)))
                .collect(),
            description: plan.notes.description.as_deref(),
            descriptions: described
                .filter_map(|(object, notes)| Some((object, notes.description.as_deref()?)))
                .collect(),
        }
    }

    pub(crate) fn stored(name: &str, plan: &StoredPlan) -> Self {
        Self { name: name.to_owned(), plan: plan.clone(), ..Self::default() }
    }

    /// The description of what `edit` creates or alters.
    pub(super) fn description_for<'e>(&'e self, edit: &'e Edit) -> Option<&'e str> {
        let object = match edit {
            Edit::CreatePool { path, .. } => Object::Pool(path),
            Edit::AlterPool { path, change } => Object::Pool(change.path.as_ref().unwrap_or(path)),
            Edit::CreateTrigger { name, .. } | Edit::AlterTrigger { name, .. } => {
                Object::Trigger(name)
            }
            Edit::CreateMapping { entity, .. } | Edit::AlterMapping { entity, .. } => {
                Object::Mapping(entity)
            }
            _ => return None,
        };
        let descriptions: &BTreeMap<Object<'e>, &'e str> = &self.descriptions;
        descriptions.get(&object).copied()
    }
}
