//! Nothing read from a heap can leave its scope.

use runtime::{MessageBuffer, Process};

fn term(process: &mut Process) {
    process.enter(|scope| scope.term([1]).unwrap());
}

fn slice(process: &mut Process) {
    process.enter(|scope| scope.term((1,)).unwrap().as_tuple().unwrap());
}

fn iterator(process: &mut Process) {
    process.enter(|scope| scope.map(&[]).unwrap().iter());
}

fn bytes(process: &mut Process) {
    let mut kept = None;
    process.enter(|scope| kept = scope.term("a").unwrap().as_bits().unwrap().as_bytes());
}

fn stack(process: &mut Process) {
    process.enter(|scope| scope.stack());
}

fn message(buffer: &MessageBuffer) {
    buffer.read(|term| term);
}

fn main() {}
