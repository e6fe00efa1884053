//! The protocol, with no node. `cargo xtask oracle` runs the program under a real one.

use runtime::{Heap, Result, Runtime, RuntimeOptions, Term};
use term_codec::etf;

use crate::{BUDGET_BYTES, read_packet, serve};

/// Sends the requests to a new port, and gives its replies as text.
fn session(requests: impl for<'h> FnOnce(&Heap<'h>) -> Result<Term<'h>>) -> Vec<String> {
    Runtime::new(RuntimeOptions::default()).unwrap().spawn().unwrap().enter(|scope| {
        let (mut input, mut output) = (Vec::new(), Vec::new());
        for &request in requests(scope).unwrap().as_tuple().unwrap() {
            let body = etf::encode(scope, request).unwrap();
            input.extend([&(body.len() as u32).to_be_bytes(), &body[..]].concat());
        }
        serve(&input[..], &mut output).unwrap();
        let mut output = &output[..];
        let replies = std::iter::from_fn(|| read_packet(&mut output).ok());
        let text = |reply: Term<'_>| match reply.to::<(Term<'_>, String)>() {
            Ok((_, cause)) => cause,
            Err(_) => reply.to_string(),
        };
        replies.map(|reply| text(etf::decode(scope, &reply).unwrap())).collect()
    })
}

#[test]
fn the_set_is_ordered_and_outlasts_a_bad_request() {
    let replies = session(|heap| {
        let [insert, delete, member, to_list] =
            ["insert", "delete", "member", "to_list"].map(|name| heap.atom(name));
        heap.term((
            (insert, [1]),
            (insert, 1.0),
            (insert, 2),
            (1, 2),
            (member, 1),
            to_list,
            (delete, 2),
        ))
    });
    let bad = "expected insert, delete, member or to_list";
    assert_eq!(
        replies,
        ["{ok,1}", "{ok,2}", "{ok,3}", bad, "{ok,false}", "{ok,[2,1.0,[1]]}", "{ok,2}"]
    );
}

#[test]
fn a_term_over_the_budget_is_refused_until_there_is_room() {
    let replies = session(|heap| {
        let [insert, delete] = ["insert", "delete"].map(|name| heap.atom(name));
        let [a, b, c] = [(1, 3), (2, 4), (3, 2)]
            .map(|(byte, part)| heap.binary(&vec![byte; BUDGET_BYTES / part]));
        heap.term(((insert, a), (insert, b), (insert, c), (delete, a), (insert, c)))
    });
    assert!(replies[2].starts_with("heap limit exceeded"), "{}", replies[2]);
    assert_eq!([&replies[..2], &replies[3..]], [["{ok,1}", "{ok,2}"], ["{ok,1}", "{ok,2}"]]);
}

#[test]
fn input_that_ends_inside_a_packet_is_an_error() {
    let error = serve(&[255, 255, 255, 255, 131][..], Vec::new()).unwrap_err();
    assert_eq!(error.to_string(), "the input ends inside a packet");
}
