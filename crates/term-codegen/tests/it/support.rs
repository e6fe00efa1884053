//! Runs programs in every way that there is.

use runtime::{Process, ProcessOptions, Runtime, Stress};
use term_codegen::{Compile, Engine, EngineOptions, FunctionId, Outcome, Result, Task};

/// The evaluator after the passes, and native code where there is any.
pub(crate) fn lowered() -> Vec<EngineOptions> {
    let options = EngineOptions::default();
    let native =
        cfg!(all(feature = "native", any(target_arch = "x86_64", target_arch = "aarch64")))
            .then_some(options.compile(Compile::AtFirstCall));
    [options.compile(Compile::Never)].into_iter().chain(native).collect()
}

pub(crate) fn stressed() -> ProcessOptions {
    ProcessOptions::default().stress(Stress::Alternating)
}

pub(crate) struct Program {
    pub(crate) engine: Engine,
    pub(crate) process: Process,
    functions: Vec<FunctionId>,
}

impl Program {
    pub(crate) fn new(options: EngineOptions, process: ProcessOptions) -> Program {
        let runtime = Runtime::new(Default::default()).unwrap();
        let (engine, process) =
            (Engine::new(&runtime, options).unwrap(), runtime.spawn_with(process).unwrap());
        Program { engine, process, functions: Vec::new() }
    }

    /// Before and after the passes; as they are, and with a collection and a yield at every safepoint.
    pub(crate) fn each_way() -> impl Iterator<Item = Program> {
        let plain = EngineOptions::default().passes(false).compile(Compile::Never);
        let both = |options: EngineOptions| {
            [(options, ProcessOptions::default()), (options.quantum(0), stressed())]
        };
        [plain]
            .into_iter()
            .chain(lowered())
            .flat_map(both)
            .map(|(options, process)| Program::new(options, process))
    }

    pub(crate) fn with(mut self, text: &str) -> Program {
        for function in self.engine.parse(text).unwrap_or_else(|error| panic!("{error}")) {
            self.functions.push(function.id());
            self.engine.define(function).unwrap();
        }
        self
    }

    pub(crate) fn id(&self, name: &str) -> FunctionId {
        *self.functions.iter().find(|&&id| self.engine.name(id) == Some(name)).unwrap()
    }

    /// `args` is the text of a list.
    pub(crate) fn start(&mut self, function: FunctionId, args: &str) -> Task {
        Task::start(&self.engine, &mut self.process, function, |scope| {
            term_codec::text::parse(scope, args).unwrap().to()
        })
        .unwrap()
    }

    /// Runs until the task does something other than yield, and says how often it did.
    pub(crate) fn settle(&mut self, task: &mut Task) -> Result<(Outcome, usize)> {
        let mut yields = 0;
        loop {
            match task.run(&mut self.process, &mut ())? {
                Outcome::Yielded => yields += 1,
                outcome => return Ok((outcome, yields)),
            }
        }
    }

    pub(crate) fn register(&mut self, index: usize) -> String {
        self.process.enter(|scope| scope.registers().get(index).unwrap().to_string())
    }

    /// The result, or `Class:Reason`.
    pub(crate) fn finish(&mut self, mut task: Task) -> String {
        match self.settle(&mut task).unwrap().0 {
            Outcome::Returned => self.register(0),
            Outcome::Raised => format!("{}:{}", self.register(0), self.register(1)),
            outcome => format!("{outcome:?}"),
        }
    }

    pub(crate) fn call(&mut self, name: &str, args: &str) -> String {
        let task = self.start(self.id(name), args);
        self.finish(task)
    }
}

/// Checks calls of `@main` in every way.
pub(crate) fn check(text: &str, cases: &[(&str, &str)]) {
    for program in Program::each_way() {
        let mut program = program.with(text);
        for (args, expected) in cases {
            assert_eq!(program.call("main", args), *expected, "for {args} in {:?}", program.engine);
        }
    }
}
