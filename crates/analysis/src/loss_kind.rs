//! The parts into which a cell's parallel overhead is split.

use record::named_enum;

named_enum! {
    LossKind {
        Serial = "serial",
        Imbalance = "imbalance",
        Synchronisation = "synchronisation",
        Communication = "communication",
        Kernel = "kernel",
        Memory = "memory",
        ExtraWork = "extra_work",
        Clock = "clock",
    }
}
