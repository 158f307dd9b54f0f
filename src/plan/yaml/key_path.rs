//! Where a value is in a plan.

/// Keys in lower case, from the top down. In a list, a step says which item.
pub(crate) type KeyPath = Vec<String>;

pub(super) fn keys(names: &[&str]) -> KeyPath {
    names.iter().map(|&name| name.to_owned()).collect()
}

pub(super) fn below(above: &[String], key: &str) -> KeyPath {
    [above, &keys(&[key])].concat()
}

/// `index` counts in the list as it is before any edit.
pub(super) fn item(list: &[String], index: usize) -> KeyPath {
    below(list, &index.to_string())
}

/// The path of a pool, and of `keys` in it. The pool with no name is the plan itself.
pub(crate) fn pool_path(pool: &str, keys: &[&str]) -> KeyPath {
    let levels = pool.split('.').filter(|name| !name.is_empty()).flat_map(|name| ["pools", name]);
    levels.chain(keys.iter().copied()).map(str::to_owned).collect()
}
