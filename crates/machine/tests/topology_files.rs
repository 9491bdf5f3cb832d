use record::{Layout, Machine};
use superlin_machine::{Layouts, from_file};

/// Loads 12 cores with these `info` elements on their package, and these `cpukind` elements.
fn load_machine(package_info: &str, cpu_kinds: &str) -> Machine {
    let format_sets = |mask: u32| {
        format!(
            r#"cpuset="{mask:#x}" complete_cpuset="{mask:#x}" nodeset="0x1" complete_nodeset="0x1""#
        )
    };
    let cores = String::from_iter((0..12).map(|index| {
        let attributes = format!(r#"os_index="{index}" {}"#, format_sets(1 << index));
        format!(r#"<object type="Core" {attributes}><object type="PU" {attributes}/></object>"#)
    }));
    let sets = format_sets(0xfff);
    let xml = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<topology version="2.0"><object type="Machine" os_index="0" {sets}>
<object type="NUMANode" os_index="0" {sets}/>
<object type="Package" os_index="0" {sets}>{package_info}{cores}</object>
</object>{cpu_kinds}</topology>
"#
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, xml).unwrap();
    from_file(file.path()).unwrap()
}

#[test]
fn cores_whose_maximum_frequencies_differ_can_all_be_used() {
    let cpu_kinds = [("0x00f", 5100), ("0xff0", 4400)].map(|(mask, mhz)| {
        format!(
            r#"<cpukind cpuset="{mask}"><info name="FrequencyMaxMHz" value="{mhz}"/></cpukind>"#
        )
    });
    let machine = load_machine("", &cpu_kinds.concat());
    let layouts = Layouts::new(&machine.topology);
    assert_eq!(layouts.select_layouts(&[Layout::Tight], 12).unwrap(), [Layout::Mixed]);
    assert_eq!(layouts.cpus(Layout::Mixed, 12).unwrap(), Vec::from_iter(0..12));
}

#[test]
fn arm64_parts_have_distinct_model_names() {
    let info = r#"<info name="CPUImplementer" value="0x41"/><info name="CPUPart" value="0xd0c"/>"#;
    let machine = load_machine(info, "");
    assert_eq!(
        (&*machine.vendor, &*machine.cpu_model),
        ("Arm", "Arm part 0xd0c of implementer 0x41")
    );
}
