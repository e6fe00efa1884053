//! Raising, catching and traces.

use term_codegen::Trace;

use crate::support::{Program, check};

#[test]
fn a_handler_gets_the_exception_and_its_own_values() {
    let text = "
        function @main/2
        b0(v0, v1):
          v2 = tuple v0
          v3 = add v0, `1` catch b1(`add`)
          v4 = call @throw/1 v1 catch b1(v3)
          raise `exit`, v4, `given` catch b2
        b1(v5, v6, v7, v8):
          v9 = tuple v5, v6, v8, v2
          return v9
        b2(v10, v11, v12):
          v13 = tuple v11, v12
          raise v10, v13
        function @throw/1
        b0(v0):
          is_atom v0 else b1
          return v0
        b1:
          raise `throw`, v0";
    check(
        text,
        &[
            ("[a, b]", "{error,badarith,add,{a}}"),
            ("[1, [x]]", "{throw,[x],2,{1}}"),
            ("[1, b]", "exit:{b,given}"),
        ],
    );
}

#[test]
fn a_trace_has_the_newest_calls_with_their_locations() {
    let text = "
        function @main/1
        b0(v0):
          v1 = call @down/1 v0 catch b1 at 10
          return v1
        b1(v2, v3, v4):
          return v4
        function @down/1
        b0(v0):
          gt v0, `0` else b1
          v1 = sub v0, `1`
          v2 = call @down/1 v1 at 4000000000
          return v2
        b1:
          v3 = element `3`, `{a}` at 30
          return v3";
    for program in Program::each_way() {
        let mut program = program.with(text);
        for (depth, rest) in
            [(1, vec!["down 4000000000", "main 10"]), (20, vec!["down 4000000000"; 6])]
        {
            program.call("main", &format!("[{depth}]"));
            program.process.enter(|scope| {
                let trace = Trace::read(scope.registers().get(0).unwrap()).unwrap();
                let frames = trace.frames().map(|(id, location)| {
                    format!("{} {location}", program.engine.name(id).unwrap())
                });
                assert_eq!(
                    frames.collect::<Vec<_>>(),
                    [vec!["element 0", "down 30"], rest].concat()
                );
                assert_eq!(trace.arguments().unwrap().to_string(), "[3,{a}]");
            });
        }
    }
}
