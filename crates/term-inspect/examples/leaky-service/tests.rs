//! The three leaks are found from outside, with the runtime alone at hand.

use term_inspect::{Analysis, Figure, Finding, Inspector, Result};

use crate::service::{Service, UPLOAD_BYTES};

fn analyse(inspector: &Inspector) -> Result<Analysis> {
    let mut file = Vec::new();
    inspector.snapshot(Default::default()).write(&mut file)?;
    Analysis::read(&file[..])
}

/// The label of its process, the rest of its path, and its name.
fn told(found: &Finding) -> String {
    let label = found.path[0].rsplit(' ').next().unwrap_or_default();
    format!("{label} > {}: {}", found.path[1..].join(" > "), found.name)
}

#[test]
fn the_tools_find_the_slice_the_mailbox_and_the_cache() -> Result<()> {
    let mut service = Service::start(300)?;
    let inspector = Inspector::new(&service.runtime).patience(std::time::Duration::from_secs(600));
    service.load(600)?;
    let old = analyse(&inspector)?;
    service.load(2400)?;
    let new = analyse(&inspector)?;

    let top = |figure| inspector.top(figure, 1).map(|mut top| top.remove(0));
    assert_eq!(top(Figure::HeapBytes)?.label, "renderer");
    assert_eq!(
        (&*top(Figure::Messages)?.label, top(Figure::Messages)?.messages),
        ("auditor", 3000)
    );

    // Collecting frees the first upload at most, so the last is no garbage.
    let released = inspector.collect_all()?;
    assert_eq!((released.answers.len(), released.silent.len()), (303, 0));
    let parser = top(Figure::BinaryBytes)?;
    assert_eq!((&*parser.label, parser.binary_bytes), ("parser", UPLOAD_BYTES));
    let buffer = &inspector.oversized_buffers()?.answers[0];
    assert_eq!((buffer.capacity_bytes, buffer.viewed_bytes), (UPLOAD_BYTES, 100));
    assert_eq!(buffer.holders, [parser.pid]);

    let slice = "parser > dictionary > key last_header: binary of 100 bytes";
    let cache = "renderer > roots > root 0 > element 2: map of 3000 keys";
    let mailbox = "auditor > mailbox: mailbox of 3000 messages";
    let largest: Vec<_> = new.largest(10)?.iter().map(told).collect();
    assert_eq!(largest[0], slice);
    let grown: Vec<_> = new.grown_since(&old, 10)?.iter().map(told).collect();
    for leak in [cache, mailbox].map(String::from) {
        assert!(
            largest.contains(&leak) && grown.contains(&leak),
            "{leak}: {largest:#?} {grown:#?}"
        );
    }
    assert!(!grown.contains(&slice.into()));
    Ok(())
}
