//! The checks of `pure.erl`, which pass on OTP, pass here.

use beam_load::{Beam, Program};

use crate::support::{PURE, PURE_PLAIN, call, engine, host, loaded, printed};

fn check(engine: &term_codegen::Engine, program: &Program) {
    let beam = program.module("pure").unwrap();
    let checks: Vec<_> = beam.exports().filter(|(name, _)| name.starts_with("check_")).collect();
    assert_eq!(checks.len(), 6);
    for (name, _) in checks {
        assert_eq!(call(engine, program, (name, &[]), printed), "ok", "{name}");
    }
}

#[test]
fn checked_code_passes() {
    for bytes in [PURE, PURE_PLAIN] {
        let (engine, program) = loaded(bytes);
        check(&engine, &program);
    }
}

#[test]
fn trusted_code_passes() {
    for bytes in [PURE, PURE_PLAIN] {
        let engine = engine();
        // SAFETY: OTP's compiler wrote both modules, and the host's functions are those of `term-ops`.
        let program = host(&engine, unsafe { Program::trusting(&engine) }.unwrap());
        program.load(Beam::read(bytes).unwrap()).unwrap();
        check(&engine, &program);
    }
}
