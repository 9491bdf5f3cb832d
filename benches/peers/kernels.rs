//! `matvec` and `dot-reused` beside OpenBLAS and faer on one core and the very same arrays, in
//! turns. For each footprint given in bytes, it prints each one's median bytes per second as CSV.

use std::{hint::black_box, ptr::NonNull, sync::Mutex, time::Instant};

use faer::{Accum, ColRef, MatMut, MatRef, Par, linalg::matmul};
use superlin::{Heap, Input, Memory, Output, Pass, Setup};
use superlin_benches::{kernel, setup, tight_team};

#[link(name = "openblas")]
unsafe extern "C" {
    fn cblas_ddot(n: i32, x: *const f64, x_step: i32, y: *const f64, y_step: i32) -> f64;
    fn cblas_dgemv(
        order: i32,
        transposed: i32,
        rows: i32,
        columns: i32,
        alpha: f64,
        a: *const f64,
        stride: i32,
        x: *const f64,
        x_step: i32,
        beta: f64,
        y: *mut f64,
        y_step: i32,
    );
}

const ROW_MAJOR: i32 = 101;
const NOT_TRANSPOSED: i32 = 111;
const ROUNDS: usize = 15;

/// Lets the peers read the inputs that the kernel was given.
#[derive(Default)]
struct Lending(Mutex<Vec<std::sync::Arc<Input>>>);

impl Memory for Lending {
    fn input(&self, len: usize) -> Input {
        let input = std::sync::Arc::new(Heap.input(len));
        self.0.lock().expect("nothing panics").push(input.clone());
        // SAFETY: the owner keeps the numbers alive, and an input is never written.
        unsafe { Input::new(NonNull::from(&**input), input) }
    }

    fn output(&self, len: usize) -> Output {
        Heap.output(len)
    }
}

fn bytes_per_second(bytes: f64, pass: &mut dyn FnMut()) -> f64 {
    let passes = (2e8 / bytes).ceil();
    (0..passes as u64 / 2 + 2).for_each(|_| pass());
    let start = Instant::now();
    (0..passes as u64).for_each(|_| pass());
    bytes * passes / start.elapsed().as_secs_f64()
}

/// The rates of superlin, OpenBLAS and faer on one set of arrays. The first to run warms the
/// caches for the others, so that place goes round.
fn round(name: &str, footprint: f64, turn: usize) -> [f64; 3] {
    let is_matvec = name == "matvec";
    let n =
        analysis::sizes::tidy(if is_matvec { (footprint / 8.0).sqrt() } else { footprint / 16.0 })
            .next_multiple_of(8) as usize;
    let (kernel, memory) = (kernel(name), Lending::default());
    let setup = Setup { memory: &memory, ..setup(n, 1) };
    let problem = kernel.problem(&setup);
    let mut worker = problem.worker(&setup, 0);
    let inputs = memory.0.lock().expect("nothing panics").clone();
    let (x, a, count) = (&**inputs[0], &**inputs[1], n as i32);
    let (mut y, mut faers_y) = (Heap.output(n), Heap.output(n));
    let bytes = 8.0 * (a.len() + x.len()) as f64;
    let mut ours = || _ = worker.pass(Pass::default());
    // SAFETY: `x` and `y` hold n numbers, and `a` n rows of n for matvec and n otherwise.
    let mut openblas = || unsafe {
        if is_matvec {
            cblas_dgemv(
                ROW_MAJOR,
                NOT_TRANSPOSED,
                count,
                count,
                1.0,
                a.as_ptr(),
                count,
                x.as_ptr(),
                1,
                0.0,
                y.as_mut_ptr(),
                1,
            );
        } else {
            black_box(cblas_ddot(count, x.as_ptr(), 1, a.as_ptr(), 1));
        }
    };
    let mut faer = || {
        let (x, no) = (ColRef::from_slice(black_box(x)), faer::Conj::No);
        if is_matvec {
            let y = MatMut::from_column_major_slice_mut(&mut faers_y, n, 1);
            matmul::matmul(
                y,
                Accum::Replace,
                MatRef::from_row_major_slice(a, n, n),
                x.as_mat(),
                1.0,
                Par::Seq,
            );
        } else {
            black_box(matmul::dot::inner_prod(x.transpose(), no, ColRef::from_slice(a), no));
        }
    };
    let entrants: [&mut dyn FnMut(); 3] = [&mut ours, &mut openblas, &mut faer];
    let mut rates = [0.0; 3];
    for at in (turn..turn + 3).map(|at| at % 3) {
        rates[at] = bytes_per_second(bytes, entrants[at]);
    }
    rates
}

fn main() {
    let core = tight_team(1).expect("there is a core");
    println!("kernel,bytes,superlin,OpenBLAS,faer");
    for footprint in std::env::args().skip(1) {
        for name in ["matvec", "dot-reused"] {
            let bytes = footprint.parse().expect("a footprint is a number");
            let rounds = core
                .run_on_first(|| {
                    std::array::from_fn::<_, ROUNDS, _>(|turn| round(name, bytes, turn))
                })
                .expect("no round panics");
            let [ours, openblas, faer] = [0, 1, 2].map(|at| {
                analysis::stats::median(rounds.map(|rates| rates[at])).unwrap_or(f64::NAN)
            });
            println!("{name},{footprint},{ours},{openblas},{faer}");
        }
    }
}
