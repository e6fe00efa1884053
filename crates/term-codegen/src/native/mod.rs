//! The Cranelift back end, or else a type of which there is no value.

cfg_select! {
    all(feature = "native", any(target_arch = "x86_64", target_arch = "aarch64")) => {
        mod asm;
        mod backend;
        mod calls;
        mod cells;
        mod compiler;
        mod convention;
        mod function;
        mod matching;
        mod numbers;
        mod services;
        mod stubs;
        mod conditions;

        pub(crate) use self::compiler::Compiler;
    }
    _ => {
        mod absent;

        pub(crate) use self::absent::Compiler;
    }
}
