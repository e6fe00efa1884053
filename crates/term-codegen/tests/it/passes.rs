//! What the passes make of particular functions.

use term_codegen::{Function, Ownership};

use crate::support::Program;

fn read(text: &str) -> Function {
    Program::new(Default::default(), Default::default()).engine.parse(text).unwrap().remove(0)
}

#[test]
fn frames_are_small_and_neighbours_share_a_test_of_the_limit() {
    let function = read(
        "function @f/2
         b0(v0, v1):
           is_cons v0 else b1
           v2 = hd v0
           v3 = call @f/2 v1, v1
           v4 = call @f/2 v2, v3
           v5 = unbox_float v1
           v6 = box_float v5
           v7 = unbox_float v6
           v8 = call @f/2 v4, v4
           v9 = box_float v7
           v10 = tuple v8, v9
           v11 = cons v10, v4
           return v11
         b1:
           return v0",
    );
    let expected = "\
function @f/2 [safepoint]
b0(v0, v1):
  is_cons v0 else b1
  v2 = head v0
  v3 = call @f/2 v1, v1 [2 term slots] [saves v1 in 0, v2 in 1]
  v2 = reload 1
  v4 = call @f/2 v2, v3 [1 term slots]
  v1 = reload 0
  v5 = unbox_float v1
  v6 = call @f/2 v4, v4 [1 term slots] [saves v4 in 0, v5 in 0]
  v5 = reload 0
  v7 = box_float v5 [takes WORDS words]
  v8 = tuple v6, v7
  v4 = reload 0
  v9 = cons v8, v4
  return v9 [safepoint]
b1:
  return v0
";
    assert_eq!(
        function.lowered().to_string(),
        expected.replace("WORDS", &(6 + 8 / size_of::<usize>()).to_string())
    );
}

#[test]
fn a_function_that_cannot_allocate_or_run_long_has_no_safepoint() {
    let lowered = read("function @f/1\nb0(v0):\n v1 = hd v0\n v2 = tuple v1\n return v1")
        .lowered()
        .to_string();
    assert_eq!(lowered, "function @f/1\nb0(v0):\n  v1 = hd v0\n  return v1\n");
}

#[test]
fn each_update_says_whether_it_is_owned_and_why_not() {
    use Ownership::*;
    let first = "function @f/1\nb0(v0):\n v1 = map_put v0, `a`, `1`\n";
    let cases: [(&str, Ownership); 8] = [
        ("v2 = map_put v1, `b`, `2`\n return v2", Owned),
        ("v3 = map_get `a`, v1\n v2 = map_update v1, `a`, v3\n return v2", Owned),
        ("v2 = map_put v1, `b`, v1\n return v2", Shared),
        ("v2 = map_put v1, `b`, `2`\n v3 = tuple v1, v2\n return v3", Shared),
        ("call @f/1 v1\n v2 = map_remove v1, `a`\n return v2", Shared),
        (
            "v2 = map_update v1, `b`, `2` catch b1\n return v2\nb1(v3, v4, v5):\n return v1",
            NeededOnFailure,
        ),
        ("jump b1(v1)\nb1(v2):\n v3 = map_put v2, `b`, `2`\n jump b1(v3)", OwnedWhenMadeHere),
        (
            "jump b1(v1)\nb1(v2):\n v3 = map_put v2, `b`, `2`\n v4 = tuple v1, v3\n return v4",
            NotMadeHere,
        ),
    ];
    let choices =
        |text: &str| read(text).updates().iter().map(|update| update.ownership).collect::<Vec<_>>();
    for (rest, expected) in cases {
        assert_eq!(choices(&format!("{first} {rest}")), [NotMadeHere, expected], "for {rest}");
    }
    assert_eq!(choices(&format!("{first} tail_call @f/1 v1")), [OwnedWhenMadeHere]);
}

#[test]
fn a_fold_copies_each_node_once_and_leaves_its_source_alone() {
    let text = "
        function @main/1
        b0(v0):
          v1 = call @fill/3 v0, `0`, `#{}`
          v2 = leaf @allocated/0
          v3 = call @bump/2 v0, v1
          v4 = leaf @allocated/0
          v5 = sub v4, v2
          v6 = map_get `7`, v1
          v7 = map_get `7`, v3
          v8 = quotient v5, v0
          lt v8, `5` else b1
          v9 = tuple v6, v7
          return v9
        b1:
          return v8
        function @fill/3
        b0(v0, v1, v2):
          lt v1, v0 else b1
          v3 = map_put v2, v1, `0`
          v4 = add v1, `1`
          tail_call @fill/3 v0, v4, v3
        b1:
          return v2
        function @bump/2
        b0(v0, v1):
          gt v0, `0` else b1
          v2 = sub v0, `1`
          v3 = map_update v1, v2, v0
          tail_call @bump/2 v2, v3
        b1:
          return v1";
    for options in crate::support::lowered() {
        let program =
            Program::new(options, runtime::ProcessOptions::default().min_heap_words(100_000));
        // In one block, the address of a new cell says how much has been allocated.
        let allocated = program.engine.host("allocated", 0, |call, _| {
            let cell = call.scope().tuple(&[runtime::Term::NIL])?;
            Ok(call.scope().term(cell.to_word() / size_of::<usize>())?)
        });
        allocated.unwrap();
        assert_eq!(program.with(text).call("main", "[1000]"), "{0,8}");
    }
}
