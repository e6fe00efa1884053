//! Drives Cranelift: declares the services and functions, compiles them, and keeps the result.

use anyhow::{Result, ensure};
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, Signature};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{DataDescription, DataId, FuncId, Module as _, default_libcall_names};
use runtime_c::th_literal_cache;
use term_abi::layout::literal_cache;
use term_abi::literal::Writer;
use term_abi::{FrameState, Word};

use crate::emit::{Emitter, TARGET, WORD};
use crate::programs::{Constant, Function};

/// How the host calls a function of one argument.
pub(crate) type Entry = unsafe extern "C" fn(*mut FrameState, Word) -> Word;

/// What a function's code can refer to.
pub(crate) struct Names {
    pub(crate) functions: Vec<FuncId>,
    pub(crate) cache: DataId,
}

/// Compiled code, with its literals and their cache. Cranelift keeps the code until the program ends.
pub(crate) struct Module {
    jit: JITModule,
    cache: DataId,
    entries: Vec<(Function, FuncId)>,
    pub(crate) literals: Vec<u8>,
}

pub(crate) fn signature(convention: CallConv, words: usize, result: ir::Type) -> Signature {
    let (params, returns) = (vec![AbiParam::new(WORD); words], vec![AbiParam::new(result)]);
    Signature { params, returns, call_conv: convention }
}

impl Module {
    pub(crate) fn compile() -> Result<Module> {
        // The pinned register holds the context, so that no function has to pass or save it.
        let flags = [("opt_level", "speed"), ("enable_pinned_reg", "true")];
        let mut jit = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names())?);
        ensure!(jit.target_config().pointer_type() == WORD, "this example needs a 64-bit host");

        let (cache, mut zeros) = (jit.declare_anonymous_data(true, false)?, DataDescription::new());
        zeros.define_zeroinit(literal_cache::WORDS * TARGET.bytes());
        zeros.set_align(TARGET.bytes() as u64);
        jit.define_data(cache, &zeros)?;

        let (native, mut functions) = (jit.target_config().default_call_conv, Vec::new());
        for function in Function::ALL {
            functions.push(jit.declare_anonymous_function(&signature(
                native,
                function.arity(),
                WORD,
            ))?);
        }
        let (names, mut entries) = (Names { functions, cache }, Vec::new());
        for (function, &id) in Function::ALL.into_iter().zip(&names.functions) {
            define(&mut jit, id, |jit, builder, arguments| {
                function.emit(&mut Emitter::new(jit, builder, &names), arguments);
            })?;
            if function.arity() == 1 {
                let entry = jit.declare_anonymous_function(&signature(native, 2, WORD))?;
                define(&mut jit, entry, |jit, builder, arguments| {
                    call_pinned(jit, builder, id, arguments)
                })?;
                entries.push((function, entry));
            }
        }
        jit.finalize_definitions()?;

        let mut literals = Writer::new();
        Constant::OPS.into_iter().try_for_each(|op| literals.push(op))?;
        Ok(Module { jit, cache, entries, literals: literals.finish()? })
    }

    pub(crate) fn cache(&self) -> *mut th_literal_cache {
        self.jit.get_finalized_data(self.cache).0.cast_mut().cast()
    }

    pub(crate) fn entry(&self, function: Function) -> Entry {
        let entry = self.entries.iter().find(|entry| entry.0 == function);
        let code = self.jit.get_finalized_function(entry.expect("the function has one argument").1);
        // SAFETY: the entry was compiled with this signature.
        unsafe { std::mem::transmute::<*const u8, Entry>(code) }
    }
}

fn define(
    jit: &mut JITModule,
    id: FuncId,
    body: impl FnOnce(&mut JITModule, &mut FunctionBuilder, &[ir::Value]),
) -> Result<()> {
    let (mut context, mut scratch) = (jit.make_context(), FunctionBuilderContext::new());
    context.func.signature = jit.declarations().get_function_decl(id).signature.clone();
    let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
    let start = builder.create_block();
    builder.append_block_params_for_function_params(start);
    builder.switch_to_block(start);
    let arguments = builder.block_params(start).to_vec();
    body(jit, &mut builder, &arguments);
    builder.seal_all_blocks();
    builder.finalize(jit.target_config());
    Ok(jit.define_function(id, &mut context)?)
}

/// Calls `callee` with the first argument in the pinned register, whose old value C expects back.
fn call_pinned(
    jit: &mut JITModule,
    builder: &mut FunctionBuilder,
    callee: FuncId,
    arguments: &[ir::Value],
) {
    let (callee, saved) =
        (jit.declare_func_in_func(callee, builder.func), builder.ins().get_pinned_reg(WORD));
    builder.ins().set_pinned_reg(arguments[0]);
    let call = builder.ins().call(callee, &arguments[1..]);
    let result = builder.inst_results(call)[0];
    builder.ins().set_pinned_reg(saved);
    builder.ins().return_(&[result]);
}
