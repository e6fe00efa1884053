//! Receiving, with timeouts and markers.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use term_codegen::{Outcome, Stop};

use crate::support::Program;

/// Waits for `{Tag, Value}`, from the marker that `Tag` may have.
const RECEIVE: &str = "
    function @main/2
    b0(v0, v1):
      receive_seek v0
      jump b1
    b1:
      v2 = receive_peek else b3
      v3 = element `1`, v2 else b2
      exact_eq v3, v0 else b2
      receive_remove
      v4 = element `2`, v2
      return v4
    b2:
      receive_skip
      jump b1
    b3:
      v5 = call @receive_wait/1 v1
      exact_eq v5, `true` else b4
      jump b1
    b4:
      return `timeout`";

fn send(program: &mut Program, text: &str) {
    program
        .process
        .enter(|scope| scope.send_to(scope.pid(), term_codec::text::parse(scope, text).unwrap()))
        .unwrap();
}

#[test]
fn a_receive_selects_waits_and_times_out() {
    for program in Program::each_way() {
        let mut program = program.with(RECEIVE);
        send(&mut program, "{b, 1}");
        let mut task = program.start(program.id("main"), "[a, infinity]");
        for message in ["other", "{a, [2]}"] {
            assert_eq!(program.settle(&mut task).unwrap().0, Outcome::Waiting(None));
            send(&mut program, message);
        }
        assert_eq!(program.finish(task), "[2]");
        assert_eq!(
            ["[a, 0]", "[a, soon]", "[b, 0]"].map(|args| program.call("main", args)),
            ["timeout", "error:timeout_value", "1"]
        );

        let mut task = program.start(program.id("main"), "[a, 2]");
        let mut deadlines = Vec::new();
        while let Outcome::Waiting(Some(deadline)) = program.settle(&mut task).unwrap().0 {
            deadlines.push(deadline);
            program.process.wait(std::time::Duration::from_millis(1));
        }
        assert!(deadlines.iter().all(
            |&deadline| deadline == deadlines[0] && deadline <= runtime::clock::Instant::now()
        ));
        assert_eq!(program.register(0), "timeout");
    }
}

#[test]
fn a_marker_passes_over_the_messages_before_it() {
    let ask = "
        function @ask/0
        b0:
          v0 = receive_mark
          v1 = leaf @request/0
          receive_bind v0, v1
          tail_call @main/2 v1, `0`";
    for program in Program::each_way() {
        let request = program.engine.host("request", 0, |call, _| {
            let tag = call.scope().new_reference()?;
            Ok(call.scope().send_to(call.scope().pid(), (tag, 42)).map(|()| tag)?)
        });
        request.unwrap();
        let peeks = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&peeks);
        program.engine.on_receive(move |_| Ok(_ = counter.fetch_add(1, Relaxed))).unwrap();
        let mut program = program.with(RECEIVE).with(ask);
        (0..50).for_each(|_| send(&mut program, "older"));
        assert_eq!((program.call("ask", "[]"), peeks.load(Relaxed)), ("42".into(), 1));
    }
}

#[test]
fn the_hook_can_end_a_task_that_sleeps() {
    for program in Program::each_way() {
        program
            .engine
            .on_receive(
                |call| if call.scope().mailbox().len() > 1 { Err(Stop::abort()) } else { Ok(()) },
            )
            .unwrap();
        let mut program =
            program.with("function @main/0\nb0:\n v0 = call @sleep/1 `infinity`\n return v0");
        let mut task = program.start(program.id("main"), "[]");
        for _ in 0..2 {
            assert_eq!(program.settle(&mut task).unwrap().0, Outcome::Sleeping(None));
            send(&mut program, "signal");
        }
        assert_eq!(program.finish(task), "Aborted");
    }
}
