//! The real capacity, rate and sharing of each cache level, from a stream over growing footprints.

use record::{Header, ProbedLevel, Run, Side};

use crate::{block_grouping::CellBlocks, caches::Reach, sizes};

/// Seconds per byte against bytes.
struct Stream(Vec<(f64, f64)>);

/// The levels that the plan's first team reaches, from L1 outwards.
fn reaches(header: &Header) -> Vec<Reach> {
    let team = header.machine.as_ref().zip(header.plan.teams.first());
    team.map(|(machine, team)| Reach::of(&machine.topology, team)).unwrap_or_default()
}

/// A footprint that lies well inside each level, and last one that only memory holds.
pub fn plateaus(header: &Header) -> Vec<f64> {
    let reaches = reaches(header);
    let Some((first, last)) = reaches.first().zip(reaches.last()) else { return Vec::new() };
    let inner = reaches.windows(2).map(|pair| (pair[0].bytes * pair[1].bytes).sqrt());
    std::iter::once(first.bytes / 2.0).chain(inner).chain([4.0 * last.bytes]).collect()
}

/// The footprints to stream over.
pub fn footprints(header: &Header) -> Vec<f64> {
    let plateaus = plateaus(header);
    let mut footprints: Vec<f64> =
        plateaus.windows(2).flat_map(|pair| sizes::geometric(pair[0], pair[1], 1.35)).collect();
    footprints.dedup_by(|a, b| (*a / *b - 1.0).abs() < 1e-6);
    footprints
}

/// From a run of one streaming series on one team, and for each
/// plateau the latency on one core and that of a second core which takes the lines over.
pub fn levels(run: &Run, latencies: &[f64], handovers: &[f64]) -> Vec<ProbedLevel> {
    let measured = CellBlocks::all(run);
    // The threads' own times leave the barrier out.
    let busy_seconds = |sample: &record::Sample| match &sample.own_ns[..] {
        [] => sample.seconds_per_pass(),
        own => 1e-9 * crate::stats::mean(own.iter().map(|ns| *ns as f64)),
    };
    let [alone, together] = [Side::Baseline, Side::Team].map(|side| {
        let point = |cell: &CellBlocks| {
            let bytes = cell.series().bytes_at(cell.id.size)?;
            Some((bytes, crate::stats::median(cell.plain.samples(side).map(busy_seconds))? / bytes))
        };
        Stream(measured.iter().filter_map(point).collect())
    });
    let (reaches, plateaus) = (reaches(&run.header), plateaus(&run.header));
    let cores = run.header.plan.teams.first().map_or(1.0, record::Team::processors);
    let levels = plateaus.iter().zip(latencies).enumerate().filter_map(
        |(index, (&inside, &latency_seconds))| {
            let (reach, beyond) = (reaches.get(index), plateaus.get(index + 1));
            let capacity = beyond.and_then(|&beyond| alone.knee(inside, beyond));
            // Shared lines come sooner than halfway, in ratio, to the next level.
            let halfway = latencies.get(index + 1).map(|next| (next * latency_seconds).sqrt());
            let in_team = |value| (cores > 1.0).then_some(value);
            Some(ProbedLevel {
                level: reach.map(|reach| reach.level),
                claimed_bytes: reach.map(|reach| reach.bytes as u64),
                measured_bytes: capacity.map(|bytes| bytes as u64),
                bytes_per_second: alone.near(inside)?.recip(),
                latency_seconds,
                claimed_shared: reach.and_then(|reach| in_team(reach.instances == 1)),
                measured_shared: handovers
                    .get(index)
                    .zip(halfway)
                    .map(|(taken, halfway)| *taken < halfway),
                pair_rate_ratio: (cores > 1.0)
                    .then_some(alone.near(inside)? / (cores * together.near(cores * inside)?)),
            })
        },
    );
    levels.collect()
}

/// What the next level out adds. The probe measures once, so there is no interval.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct MissCost {
    pub level: u8,
    /// To a dependent load.
    pub latency_seconds: f64,
    /// To a line of a stream.
    pub line_seconds: f64,
}

/// From L1 outwards; empty without a probe.
pub fn miss_costs(header: &Header) -> Vec<MissCost> {
    let steps = header.probe.iter().flat_map(|probe| probe.levels.array_windows()).zip(1..);
    let costs = steps.filter_map(|([inner, outer], position)| {
        let (level, caches) =
            (inner.level.unwrap_or(position), &header.machine.as_ref()?.topology.caches);
        let line = f64::from(caches.iter().find(|cache| cache.level == level)?.line_bytes);
        Some(MissCost {
            level,
            latency_seconds: outer.latency_seconds - inner.latency_seconds,
            line_seconds: line / outer.bytes_per_second - line / inner.bytes_per_second,
        })
    });
    costs.collect()
}

impl Stream {
    fn near(&self, bytes: f64) -> Option<f64> {
        let distance = |point: &(f64, f64)| (point.0 / bytes).ln().abs();
        self.0.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).map(|point| point.1)
    }

    /// Where the cost is halfway from that at `inside` to that at `beyond`; `None` without a clear step.
    fn knee(&self, inside: f64, beyond: f64) -> Option<f64> {
        let (low, high) = (self.near(inside)?, self.near(beyond)?);
        let half = (low + high) / 2.0;
        let between = self
            .0
            .windows(2)
            .filter(|pair| pair[1].0 > inside && pair[0].0 < beyond && high > 1.15 * low);
        let [(a, cost_a), (b, cost_b)] =
            *between.into_iter().find(|pair| pair[0].1 < half && pair[1].1 >= half)?
        else {
            return None;
        };
        Some(a * (b / a).powf((half - cost_a) / (cost_b - cost_a)))
    }
}
