//! Pids and ports.

use std::fmt;

/// The identifier of a process, outside any scope. [`Runtime::address`](crate::Runtime::address)
/// leads to its mailbox.
///
/// ```
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// # let process = runtime.spawn()?;
/// let pid = process.pid();
/// assert_eq!(runtime.address(pid), Some(process.address()));
/// drop(process);
/// assert_eq!(runtime.address(pid), None);
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pid(pub(crate) usize);

/// The identifier of something outside the runtime, such as a socket. The host gives it a meaning.
///
/// ```
/// # let runtime = runtime::Runtime::new(Default::default())?;
/// # let mut process = runtime.spawn()?;
/// let port = runtime.new_port()?;
/// assert_eq!(process.enter(|scope| scope.term(port)?.to()), Ok(port));
/// # Ok::<(), runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Port(pub(crate) usize);

impl Pid {
    /// A number that no other pid in the program has had.
    pub fn number(self) -> u64 {
        self.0 as u64
    }
}

impl Port {
    /// A number that no other port in the program has had.
    pub fn number(self) -> u64 {
        self.0 as u64
    }
}

impl fmt::Display for Pid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<0.{}.{}>", self.number() as u32, self.number() >> 32)
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#Port<0.{}>", self.0)
    }
}
