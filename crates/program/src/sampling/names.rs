//! Symbols as their authors wrote them, and which of them are waits.

use std::sync::LazyLock;

use cpp_demangle::DemangleOptions;
use regex::Regex;

const MOST_CHARACTERS: usize = 120;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Distributions strip these libraries, so all of their time counts.
pub static THREADING_OBJECTS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^lib(gomp|omp|iomp5|nvomp|tbb)[-.]"));
pub static MESSAGING_OBJECTS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^(lib(mpi|mpich|mpi_\w+|open-pal|open-rte|pmix|mca_\w+|uc[pts]|fabric|psm2?|ibverbs|mlx5)[-.]|mca_)",
    )
});
pub static WAITS: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^_*(pthread_(mutex|spin|barrier|cond|rwlock)_|lll_lock|sched_yield|sem_wait|gomp_|GOMP_|kmpc?_)",
        r"|^(blas_thread_server|exec_blas_async_wait)",
        r"|^(rayon_core::(sleep|registry::WorkerThread::(wait_until_cold|find_work))|crossbeam_(epoch|deque)",
        r"|std::sys::(\w+::)*(sync|futex)|parking_lot)"
    ))
});

pub fn is_c_library(path: &std::path::Path) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r"/libc[-.][^/]*$|^\[vdso"));
    NAME.is_match(&path.to_string_lossy())
}

/// Empty for an outlined OpenMP body that does not name its function, as clang's did up to 16.
pub fn readable(symbol: &str) -> String {
    // What compilers add to a copy or a part of a function: `._omp_fn.0`, `.cold`, `.llvm.81`.
    static SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"(\.(_?omp_\w+|cold|part|isra|constprop|lto_priv|llvm|localalias|extracted)\b|@).*")
    });
    static FORTRAN: LazyLock<Regex> =
        LazyLock::new(|| regex(r"^(?:__(\w+?)_MOD_(\w+)|(\w+?)_mp_(\w+)_)$"));
    let symbol = SUFFIX.replace(symbol, "");
    let rust = rustc_demangle::try_demangle(&symbol)
        .ok()
        .map(|name| format!("{name:#}").replace("::{{closure}}", ""));
    let cpp = || {
        let options = DemangleOptions::new().no_params().no_return_type();
        let name = cpp_demangle::Symbol::new(symbol.as_bytes())
            .ok()?
            .demangle_with_options(&options)
            .ok()?;
        symbol.starts_with("_Z").then(|| without_template_arguments(&name))
    };
    let name = rust.or_else(cpp).unwrap_or_else(|| match FORTRAN.is_match(&symbol) {
        true => FORTRAN.replace(&symbol, "${1}${3}::${2}${4}").into_owned(),
        false => symbol.trim_end_matches('_').to_owned(),
    });
    record::text::shorten(&name, MOST_CHARACTERS)
}

fn without_template_arguments(name: &str) -> String {
    let mut depth = 0;
    let outside = name.chars().filter(|&c| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        depth == 0 && c != '>'
    });
    let outside = String::from_iter(outside);
    // The brackets of an operator such as `<<` do not pair up.
    if depth == 0 { outside } else { name.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_demangled_and_outlined_bodies_join_their_function() {
        for (symbol, name) in [
            ("solve._omp_fn.3", "solve"),
            ("solve.omp_outlined.2", "solve"),
            (".omp_outlined..4", ""),
            ("_ZN4mesh6refineERKSt6vectorIdSaIdEE._omp_fn.0", "mesh::refine"),
            ("_Z3sumIdET_PKS0_l.constprop.0", "sum"),
            ("_ZN4heat4step28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", "heat::step"),
            ("__grid_MOD_smooth._omp_fn.1", "grid::smooth"),
            ("grid_mp_smooth_", "grid::smooth"),
            ("dgemm_", "dgemm"),
            ("f", "f"),
        ] {
            assert_eq!(readable(symbol), name);
        }
    }
}
