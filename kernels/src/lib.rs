//! The built-in kernels, one file each. They know nothing of timing.

mod dot;
mod folded;
mod matmul;
mod matmul_columns;
mod matvec;
mod numeric;
mod product;
mod rows;
mod search;
mod stencil;
pub mod vector;

use kernel::AnyKernel;

/// Every built-in kernel, in the order of a report.
pub fn all() -> Vec<Box<dyn AnyKernel>> {
    vec![
        Box::new(matvec::Matvec),
        Box::new(matmul::Matmul),
        Box::new(matmul_columns::MatmulColumns),
        Box::new(dot::Dot::Cold),
        Box::new(dot::Dot::Reused),
        Box::new(stencil::Stencil),
        Box::new(search::Search::Clustered),
        Box::new(search::Search::Uniform),
    ]
}
