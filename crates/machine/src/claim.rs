use std::{
    io::ErrorKind,
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixDatagram},
    },
};

/// Tells other superlin processes that a CPU is being measured on.
///
/// It is a name in Linux's abstract socket space, which all users share and which the kernel
/// frees however the process ends. Nothing is ever sent or received on it.
pub struct CpuClaim {
    _name: Option<UnixDatagram>,
}

impl CpuClaim {
    /// `None` while another process holds the CPU.
    pub fn try_new(cpu: u32) -> Option<Self> {
        let address = SocketAddr::from_abstract_name(format!("superlin-cpu-{cpu}"));
        match address.and_then(|address| UnixDatagram::bind_addr(&address)) {
            Err(cause) if cause.kind() == ErrorKind::AddrInUse => None,
            // Where sockets are forbidden, a rival still shows as a neighbour.
            name => Some(Self { _name: name.ok() }),
        }
    }
}
