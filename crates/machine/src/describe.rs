//! The record of a machine, with nothing that names the host.

use std::path::Path;

use hwlocality::Topology as Tree;
use procfs::{CpuInfo, Current};
use record::{Machine, Origin, Pages, Topology};

use crate::{Error, affinity, counters, hwloc, kinds, limits, pages, sys};

/// This machine, as far as both hwloc and the affinity mask allow. Call it from a thread that is
/// not pinned.
pub fn this_machine() -> Result<Machine, Error> {
    let machine = without_counters()?;
    Ok(Machine { counters: counters::discover(&machine)?, ..machine })
}

/// The same without the counters, whose trial takes time and memory.
pub fn without_counters() -> Result<Machine, Error> {
    let (tree, mask) = (hwloc::host()?, affinity::of(0).ok_or(Error::Pin(0))?);
    let mut topology = hwloc::reduce(&tree, |id| mask.binary_search(&id).is_ok());
    let ratings = kinds::of_host(&topology);
    kinds::assign(&mut topology, &ratings);
    let origin = if is_emulated() { Origin::Emulated } else { Origin::Measured };
    Ok(Machine {
        virtual_machine: CpuInfo::current()?
            .flags(0)
            .is_some_and(|flags| flags.contains(&"hypervisor")),
        os_release: hwloc::info(&tree, "OSRelease").map(|release| version_numbers(&release)),
        governor: sys::of_cpu(mask[0], "cpufreq/scaling_governor"),
        cpu_quota: limits::cpu_quota(),
        page_bytes: Some([Pages::Small, Pages::Huge].map(|size| pages::page_bytes(size) as u64)),
        ..identify(&tree, topology, origin)
    })
}

/// QEMU signs its software emulation where a hypervisor gives its name.
fn is_emulated() -> bool {
    cfg_select! {
        target_arch = "x86_64" => {
            let name = std::arch::x86_64::__cpuid(0x4000_0000);
            [name.ebx, name.ecx, name.edx].map(u32::to_le_bytes).as_flattened() == b"TCGTCGTCGTCG"
        }
        _ => false,
    }
}

/// The machine in an hwloc XML file.
pub fn from_file(path: &Path) -> Result<Machine, Error> {
    let (tree, ratings) = hwloc::file(path)?;
    let mut topology = hwloc::reduce(&tree, |_| true);
    kinds::assign(&mut topology, &ratings);
    Ok(identify(&tree, topology, Origin::TopologyFile))
}

fn identify(tree: &Tree, topology: Topology, origin: Origin) -> Machine {
    let number = |key| hwloc::info(tree, key)?.parse().ok();
    // arm64 gives no model name, only the implementer and part fields of its MIDR register.
    let arm_ids = hwloc::info(tree, "CPUImplementer").zip(hwloc::info(tree, "CPUPart"));
    let arm_model =
        arm_ids.map(|(implementer, part)| format!("Arm part {part} of implementer {implementer}"));
    let arm_vendor = arm_model.is_some().then(|| "Arm".to_owned());
    let cpu_model = hwloc::info(tree, "CPUModel").or(arm_model);
    Machine {
        cpu_model: cpu_model.unwrap_or_else(|| "unknown CPU".to_owned()),
        vendor: hwloc::info(tree, "CPUVendor").or(arm_vendor).unwrap_or_default(),
        family: number("CPUFamilyNumber"),
        model: number("CPUModelNumber"),
        origin,
        topology,
        ..Machine::default()
    }
}

/// A local kernel's suffix can name its builder or site.
fn version_numbers(release: &str) -> String {
    release.chars().take_while(|c| c.is_ascii_digit() || *c == '.').collect()
}
