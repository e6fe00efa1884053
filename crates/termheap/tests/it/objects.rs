//! The workloads on mutable objects, and their checksums worked out with no heap.

use serde_json::Value;

use crate::tool::Tool;

fn below(state: &mut u32, bound: i64) -> usize {
    *state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    ((i64::from(*state) * bound) >> 32) as usize
}

pub(crate) fn graph_checksum(anchors: i64, steps: i64) -> i64 {
    let (mut latest, state) = (vec![0; anchors as usize], &mut 1);
    let step = |step| {
        let (from, to) = (below(state, anchors), below(state, anchors));
        std::mem::replace(&mut latest[from], step + to as i64)
    };
    (0..steps).map(step).sum()
}

pub(crate) fn strings_checksum(count: i64, steps: i64) -> i64 {
    let letters = |first: usize, len| (b'a'..=b'z').cycle().skip(first % 26).take(len);
    let (mut table, state) = (vec![letters(0, 64).collect::<Vec<_>>(); count as usize], &mut 1);
    let step = |_| {
        let (to, from) = (below(state, count), below(state, count));
        match below(state, 8) {
            0 | 1 => table[to] = letters(from, below(state, 64) + 1).collect(),
            2 | 3 => table[to] = table[from].clone(),
            4 | 5 => table[to] = table[from][table[from].len() / 4..].to_vec(),
            6 => table[to].extend(letters(from, 8)),
            _ => table[to][0].make_ascii_uppercase(),
        }
        table[to].len() as i64 + i64::from(table[to][0])
    };
    (0..steps).map(step).sum()
}

#[test]
fn stress_mode_collects_at_every_step_and_the_trace_shows_each() {
    let tool = Tool::new();
    for name in ["object-graph", "string-churn"] {
        let ended =
            tool.run(&format!("run {name} --scale 0.00002 --stress-gc --stats --trace t.json"));
        assert!(ended.stderr.contains("units=100 collections=100 full=100"), "{}", ended.stderr);
        let trace: Value = serde_json::from_str(&tool.text_of("t.json")).unwrap();
        let events = trace["traceEvents"].as_array().unwrap();
        assert_eq!(events.iter().filter(|event| event["args"]["trigger"] == "Stress").count(), 100);
    }
}

#[test]
fn gc_is_refused_where_it_means_nothing() {
    let message = Tool::new().run("run object-graph --gc system").failure(2);
    assert_eq!(message, "termheap: object-graph: --gc is for string-churn\n");
}
