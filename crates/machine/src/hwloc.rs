//! hwloc's tree, reduced to the plain [`Topology`].

use std::{fs, path::Path};

use hwlocality::{
    Topology as Tree,
    cpu::cpuset::CpuSet,
    object::{
        TopologyObject,
        attributes::{CacheAssociativity, ObjectAttributes},
        types::{CacheType, ObjectType},
    },
};
use record::{Cache, Cpu, Topology};

use crate::{
    error::{Error, MAX_FILE_BYTES},
    kinds::{self, Ratings},
};

pub fn host() -> Result<Tree, Error> {
    let tree = Tree::new().map_err(|cause| Error::Hwloc(cause.to_string()))?;
    if tree.is_this_system() { Ok(tree) } else { Err(Error::ForeignTopology) }
}

pub fn file(path: &Path) -> Result<(Tree, Ratings), Error> {
    let unreadable = |cause| Error::Unreadable { path: path.to_owned(), cause };
    if fs::metadata(path).map_err(unreadable)?.len() > MAX_FILE_BYTES {
        return Err(Error::TopologyTooLarge(path.to_owned()));
    }
    let bytes = fs::read(path).map_err(unreadable)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    // hwloc's own small parser wants the declaration first and Unix line ends.
    let text = text.trim_start().replace("\r\n", "\n");
    let tree = Tree::builder().from_xml(&text).ok().and_then(|builder| builder.build().ok());
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(&text, options).ok();
    let ratings = document.as_ref().map(kinds::of_xml);
    tree.zip(ratings).ok_or_else(|| Error::NotATopology(path.to_owned()))
}

/// A made-up machine in hwloc's notation, such as `pack:2 l3:1(size=32MiB) core:8 pu:2`.
pub fn synthetic(description: &str) -> Result<Topology, Error> {
    let builder = Tree::builder().from_synthetic(description);
    let builder = builder.map_err(|cause| Error::Hwloc(cause.to_string()))?;
    Ok(reduce(&builder.build().map_err(|cause| Error::Hwloc(cause.to_string()))?, |_| true))
}

/// The first value of one of the packages' attributes, such as `CPUModel`.
pub fn info(tree: &Tree, key: &str) -> Option<String> {
    let mut holders = tree.objects_with_type(ObjectType::Package).chain([tree.root_object()]);
    holders.find_map(|object| Some(object.info(key)?.to_string_lossy().trim().to_owned()))
}

pub fn reduce(tree: &Tree, allowed: impl Fn(u32) -> bool) -> Topology {
    let nodes: Vec<_> =
        tree.objects_with_type(ObjectType::NUMANode).map(|node| (cpus_of(node), node)).collect();
    let mut cpus: Vec<Cpu> = tree
        .objects_with_type(ObjectType::PU)
        .filter_map(|pu| {
            let id = pu.os_index()? as u32;
            let above = |kind| pu.first_ancestor_with_type(kind);
            let local = nodes
                .iter()
                .filter(|(cpus, _)| cpus.contains(&id))
                .min_by_key(|(cpus, _)| cpus.len());
            allowed(id).then(|| Cpu {
                id,
                core: above(ObjectType::Core)
                    .and_then(|core| cpus_of(core).first().copied())
                    .unwrap_or(id),
                package: above(ObjectType::Package)
                    .map_or(0, |package| package.logical_index() as u32),
                node: local.and_then(|(_, node)| node.os_index()).map(|index| index as u32),
                kind: 0,
            })
        })
        .collect();
    cpus.sort_by_key(|cpu| cpu.id);
    let caches = tree.normal_objects().filter_map(cache).filter_map(|mut cache| {
        cache.cpus.retain(|&id| allowed(id));
        (!cache.cpus.is_empty()).then_some(cache)
    });
    Topology { cpus, caches: caches.collect() }
}

fn cpus_of(object: &TopologyObject) -> Vec<u32> {
    let ids = |set: &CpuSet| set.iter_set().map(|id| usize::from(id) as u32).collect();
    object.cpuset().map(|set| ids(&set)).unwrap_or_default()
}

fn cache(object: &TopologyObject) -> Option<Cache> {
    let ObjectAttributes::Cache(cache) = object.attributes()? else { return None };
    (cache.cache_type() != CacheType::Instruction).then_some(Cache {
        level: cache.depth() as u8,
        bytes: cache.size()?.get(),
        line_bytes: cache.line_size().map_or(64, |line| line.get() as u32),
        ways: match cache.associativity() {
            CacheAssociativity::Ways(ways) => Some(ways.get() as u32),
            _ => None,
        },
        cpus: cpus_of(object),
    })
}
