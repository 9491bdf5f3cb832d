//! The variables that set a library's threads.

use std::collections::BTreeMap;

/// All are set, since an inherited one of a library's own beats `OMP_NUM_THREADS`.
const THREAD_VARIABLES: [&str; 13] = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "GOTO_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "JULIA_NUM_THREADS",
    "GOMAXPROCS",
    "CILK_NWORKERS",
];
/// These change how threads run, so they are recorded where they are inherited.
const RECORDED_VARIABLES: [&str; 14] = [
    "OMP_PROC_BIND",
    "OMP_PLACES",
    "OMP_WAIT_POLICY",
    "OMP_DYNAMIC",
    "OMP_SCHEDULE",
    "OMP_THREAD_LIMIT",
    "OMP_MAX_ACTIVE_LEVELS",
    "GOMP_CPU_AFFINITY",
    "GOMP_SPINCOUNT",
    "KMP_AFFINITY",
    "KMP_BLOCKTIME",
    "KMP_HW_SUBSET",
    "MKL_DYNAMIC",
    "MKL_DOMAIN_NUM_THREADS",
];

const BINDING_VARIABLES: [&str; 4] =
    ["OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"];

/// The variables to set and record for a program, with placeholders unfilled.
pub fn environment() -> BTreeMap<String, String> {
    let set = THREAD_VARIABLES.map(|name| (name.to_owned(), "{threads}".to_owned()));
    let inherited = |name: &str| Some((name.to_owned(), std::env::var(name).ok()?));
    RECORDED_VARIABLES.into_iter().filter_map(inherited).chain(set).collect()
}

/// Whether these variables already say where threads go.
pub fn binds(environment: &BTreeMap<String, String>) -> bool {
    BINDING_VARIABLES.iter().any(|name| environment.contains_key(*name))
}
