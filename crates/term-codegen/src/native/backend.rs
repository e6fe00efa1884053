//! Drives Cranelift, and owns the code.
//!
//! Code is written to pages that cannot run, which become executable and read-only as a batch ends. They
//! lie in one reservation, so that every call between functions is a near one.

use std::error::Error;
use std::mem::ManuallyDrop;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Release;

use cranelift_codegen::Context;
use cranelift_codegen::ir::Signature;
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::{FuncId, Linkage, Module, default_libcall_names};
use hashbrown::HashMap;
use term_abi::word::BYTES;

use super::asm::Asm;
use super::convention::{DIRECT_ARGS, MAX_MACHINE_FRAME, NESTING_BYTES, function_signature, signature};
use super::{function, stubs};
use crate::engine::entry::{Definition, Entry};
use crate::engine::table::Table;
use crate::form::FunctionId;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// As far as a call reaches on aarch64.
const CODE_BYTES: usize = 128 << 20;

/// What a function's code can call by name.
pub(super) struct Names {
    pub(super) other: FuncId,
    pub(super) service: FuncId,
    /// For any comparison, and for an exact one.
    pub(super) relate: [FuncId; 2],
    pub(super) allocate: FuncId,
    pub(super) box_int: FuncId,
    /// By the number of arguments, up to the direct ones.
    pub(super) call_fun: Vec<FuncId>,
    /// The functions of this batch and the earlier ones.
    pub(super) compiled: HashMap<FunctionId, FuncId>,
}

struct Workshop {
    module: ManuallyDrop<JITModule>,
    context: Context,
    scratch: FunctionBuilderContext,
}

pub(super) struct Backend {
    shop: Workshop,
    names: Names,
    /// A batch has failed, and has left names with no code.
    is_broken: bool,
}

impl Workshop {
    fn declare(&mut self, name: &str, signature: &Signature) -> Result<FuncId> {
        // `perf` reads a name to the end of its line.
        Ok(self.module.declare_function(
            &name.escape_debug().to_string(),
            Linkage::Local,
            signature,
        )?)
    }

    /// Says whether the code was defined. It is not if it would take too much of the machine's stack.
    fn define(&mut self, id: FuncId, write: impl FnOnce(&mut Asm<'_>)) -> Result<bool> {
        self.module.clear_context(&mut self.context);
        self.context.func.signature =
            self.module.declarations().get_function_decl(id).signature.clone();
        let (b, config) = (
            FunctionBuilder::new(&mut self.context.func, &mut self.scratch),
            self.module.target_config(),
        );
        let mut asm = Asm { b, module: &mut self.module, signatures: Vec::new(), registers: None };
        write(&mut asm);
        asm.b.seal_all_blocks();
        asm.b.finalize(config);
        self.context
            .compile(self.module.isa(), &mut Default::default())
            .map_err(|error| error.inner)?;
        let code = &self.context.compiled_code().ok_or("no code")?.buffer;
        if code.frame_layout().is_none_or(|layout| layout.frame_to_fp_offset > MAX_MACHINE_FRAME) {
            return Ok(false);
        }
        let relocation = |relocation| {
            cranelift_module::ModuleReloc::from_mach_reloc(relocation, &self.context.func, id)
        };
        let relocations: Vec<_> = code.relocs().iter().map(relocation).collect();
        self.module.define_function_bytes(
            id,
            u64::from(code.alignment).max(32),
            code.data(),
            &relocations,
        )?;
        Ok(true)
    }

    fn stub(
        &mut self,
        name: &str,
        signature: Signature,
        write: impl FnOnce(&mut Asm<'_>),
    ) -> Result<FuncId> {
        let id = self.declare(&format!("term_codegen::{name}"), &signature)?;
        self.define(id, write)?.then_some(id).ok_or_else(|| "a stub's frame is too large".into())
    }

    fn address(&self, id: FuncId) -> usize {
        self.module.get_finalized_function(id).expose_provenance()
    }
}

impl Drop for Workshop {
    fn drop(&mut self) {
        // SAFETY: the module is not used again. Its code runs only in a task, which keeps the engine and
        // so the compiler that owns this.
        unsafe { ManuallyDrop::take(&mut self.module).free_memory() }
    }
}

impl Backend {
    /// Also gives the addresses of the way in from Rust, and of the stub for functions with no code.
    pub(super) fn new(functions: &Table<Entry>) -> Result<(Backend, [usize; 2])> {
        let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
        let flags = [
            ("opt_level", "speed"),
            ("enable_pinned_reg", "true"),
            ("preserve_frame_pointers", "true"),
            ("enable_verifier", verifies),
            ("unwind_info", "false"),
        ];
        let mut builder = JITBuilder::with_flags(&flags, default_libcall_names())?;
        builder.memory_provider(Box::new(ArenaMemoryProvider::new_with_size(CODE_BYTES)?));
        let module = ManuallyDrop::new(JITModule::new(builder));
        let mut shop = Workshop {
            context: module.make_context(),
            module,
            scratch: FunctionBuilderContext::new(),
        };

        let enter = shop.stub(
            "enter",
            signature(shop.module.isa().default_call_conv(), 6, 1),
            stubs::enter,
        )?;
        let other = shop.stub("other", function_signature(DIRECT_ARGS), stubs::other)?;
        let mut slowly = |name, function| {
            shop.stub(name, signature(CallConv::PreserveAll, 0, 0), |asm| {
                stubs::slowly(asm, function)
            })
        };
        let service = slowly("service", stubs::service)?;
        let relate = [
            slowly("order", stubs::relate_slowly::<false>)?,
            slowly("equality", stubs::relate_slowly::<true>)?,
        ];
        let allocate = slowly("allocate", stubs::allocate)?;
        let box_int = slowly("box_int", stubs::box_int)?;
        let call_fun = |given| {
            shop.stub(&format!("call_fun_{given}"), function_signature(DIRECT_ARGS), |asm| {
                stubs::call_fun(asm, given, functions)
            })
        };
        let call_fun = (0..=DIRECT_ARGS).map(call_fun).collect::<Result<_>>()?;
        shop.module.finalize_definitions()?;
        let addresses = [enter, other].map(|id| shop.address(id));
        let names = Names { other, service, relate, allocate, box_int, call_fun, compiled: HashMap::new() };
        Ok((Backend { shop, names, is_broken: false }, addresses))
    }

    /// Compiles functions that the evaluator has begun to run. Without the memory for their code, they
    /// and all later ones stay in the evaluator.
    pub(super) fn compile(&mut self, functions: &Table<Entry>, batch: &[FunctionId]) {
        if !std::mem::replace(&mut self.is_broken, true) {
            let outcome = self.try_compile(functions, batch);
            debug_assert!(outcome.is_ok(), "{outcome:?}");
            self.is_broken = outcome.is_err();
        }
    }

    fn try_compile(&mut self, functions: &Table<Entry>, batch: &[FunctionId]) -> Result<()> {
        let mut jobs = Vec::new();
        for entry in batch.iter().map(|&id| functions.verified(id)) {
            let Some(Definition::Code { body, code }) = entry.definition.get() else { continue };
            let Ok(code) = code.wait() else { continue };
            let Some(body) = body.lock().unwrap_or_else(PoisonError::into_inner).take() else {
                continue;
            };
            let id = self.shop.declare(
                &format!("{}/{} #{}", entry.name, entry.arity, entry.id.0),
                &function_signature(DIRECT_ARGS),
            )?;
            self.names.compiled.insert(entry.id, id);
            jobs.push((entry, code, body, id));
        }
        let mut done = Vec::new();
        for (entry, code, body, id) in jobs {
            // A frame that is larger could never be let in under the nesting limit.
            if body.stack_words() * BYTES <= NESTING_BYTES && self.shop.define(id, |asm| {
                function::write(asm, &self.names, functions, &body, &code.points)
            })? {
                done.push((entry, code, id));
            } else {
                self.shop.define(id, |asm| stubs::forward(asm, entry.id))?;
            }
        }
        self.shop.module.finalize_definitions()?;
        for (entry, code, id) in done {
            let address = self.shop.address(id);
            for point in &code.points {
                point.native.store(address, Release);
                point.resume.store(0, Release);
            }
            entry.native.store(address, Release);
            entry.start.store(0, Release);
        }
        Ok(())
    }
}
