//! The codecs, a module a topic.

mod etf_compressed;
mod etf_faults;
mod etf_forms;
mod etf_limits;
mod etf_options;
mod etf_support;
mod text;

#[global_allocator]
static ALLOCATOR: testkit::FailingAllocator = testkit::FailingAllocator;
