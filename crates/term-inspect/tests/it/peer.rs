//! Snapshots of the model's programs, in a public reader of the format.

use std::collections::HashSet;

use term_inspect::{Analysis, SnapshotOptions};
use testkit::model::{Choices, Machine, Program};

use crate::support::{WORD, file_of};

fn agrees(program: Program, garbage: bool) {
    let (mut machine, mut choices) =
        (Machine::new(Default::default()).unwrap(), Choices(&program.0));
    while !choices.is_empty() {
        let step = machine.draw(&mut choices);
        let outcome = machine.perform(&step);
        machine.settle(&step, outcome, false);
    }
    let mut processes: Vec<_> = machine.processes().collect();
    let file = file_of(&mut processes, SnapshotOptions::default().garbage(garbage).contents(true));
    let (ours, theirs) =
        (Analysis::read(file.as_bytes()).unwrap(), v8_heap_parser::decode_str(&file).unwrap());
    let nodes = theirs.iter().enumerate();
    let sizes: HashSet<_> =
        nodes.map(|(at, node)| (node.name(), theirs.retained_size(at))).collect();
    assert_eq!(ours.total_bytes(), theirs.iter().map(|node| node.self_size).sum::<u64>());
    assert_eq!(ours.total_bytes(), theirs.retained_size(0));
    for found in ours.largest(100).unwrap() {
        assert!(sizes.contains(&(&found.name, found.retained_bytes)), "{found:?}");
    }

    // The cells that a snapshot finds alive are those that a collection keeps.
    for process in processes.into_iter().filter(|process| process.stats().messages == 0) {
        let file = file_of(&mut [process], Default::default());
        let graph = v8_heap_parser::decode_str(&file).unwrap();
        let spare = graph.iter().find(|node| node.name() == "free room and garbage").unwrap();
        let alive = process.address().info().unwrap().heap_bytes - spare.self_size as usize;
        let kept = process.collect().unwrap().map_or(0, |stats| stats.live_words * WORD);
        assert!(alive == kept || process.stats().heap.pinned_bytes > 0, "{alive} {kept}");
    }
    machine.finish();
}

#[test]
fn it_reads_our_files_and_finds_the_same_retained_sizes() {
    testkit::check(20, 1000, agrees as fn(_, _));
}
