//! The pids and ports that a runtime has issued.

use crate::error::Result;
use crate::runtime::Runtime;
use crate::tables::identifiers::{Pid, Port};

impl Runtime {
    /// A new port.
    ///
    /// # Errors
    /// `LimitExceeded` once no port number is left.
    pub fn new_port(&self) -> Result<Port> {
        self.0.ports.issue().map(Port)
    }

    /// The pid with this number, if this runtime issued it. Its process may have ended.
    pub fn pid_from_number(&self, number: u64) -> Option<Pid> {
        usize::try_from(number).ok().filter(|&number| self.0.pids.issued(number)).map(Pid)
    }

    /// The port with this number, if this runtime issued it.
    pub fn port_from_number(&self, number: u64) -> Option<Port> {
        usize::try_from(number).ok().filter(|&number| self.0.ports.issued(number)).map(Port)
    }
}
