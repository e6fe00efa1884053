//! The work stack, on both sides of its inline capacity.

use heap_blocks::WorkStack;
use testkit::count_allocations;

#[test]
fn it_behaves_like_a_vector() {
    fn property(steps: Vec<Option<u16>>) {
        let (mut stack, mut model) = (WorkStack::<u16, 3>::new(), Vec::new());
        for step in steps {
            match step {
                Some(item) => {
                    stack.push(item).unwrap();
                    model.push(item);
                }
                None => assert_eq!(stack.pop(), model.pop()),
            }
        }
        assert!(std::iter::from_fn(|| stack.pop()).eq(model.into_iter().rev()));
    }
    testkit::check(300, 30, property as fn(_));
}

#[test]
fn only_items_past_the_inline_ones_allocate() {
    let mut stack = WorkStack::<u8, 3>::new();
    let allocations = [0; 4].map(|item| count_allocations(|| stack.push(item).unwrap()).1);
    assert_eq!(allocations, [0, 0, 0, 1]);
}
