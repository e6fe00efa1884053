//! Collecting in a scope, and using what has been given away.

use runtime::{Address, MapBuilder, MessageBuffer, Process, Runtime};

fn collection_in_a_scope(process: &mut Process) {
    process.enter(|_| process.safepoint());
}

fn borrowed_resource(runtime: &Runtime, text: &str) {
    runtime.resource(text, 0).unwrap();
}

fn sent_buffer(address: &Address, buffer: MessageBuffer) {
    address.send_buffer(buffer).unwrap();
    buffer.words();
}

fn finished_builder(mut builder: MapBuilder<'_>) {
    builder.finish().unwrap();
    builder.insert(1, 2).unwrap();
}

fn main() {}
