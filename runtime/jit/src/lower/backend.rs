//! Cranelift, set up for each level of compilation.

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, Signature};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use parking_lot::Mutex;

use super::{SLOW_ARGUMENTS, WORD, deoptimize, heap, signature};
use crate::platform::{Assembled, CodeCache};
use crate::{CompileError, Level, MachineCode};

fn unsupported(error: impl std::fmt::Debug) -> CompileError {
    CompileError::Unsupported(format!("{error:?}"))
}

pub(super) struct Assembler {
    isa: OwnedTargetIsa,
    /// Kept for its buffers.
    context: Mutex<(cranelift_codegen::Context, FunctionBuilderContext)>,
}

impl Assembler {
    fn new(level: Level) -> Result<Self, CompileError> {
        // The single-pass allocator would save a quarter of the time, but makes code of twice the size.
        let mut flags = settings::builder();
        for (name, value) in [
            ("opt_level", if level == Level::Full { "speed" } else { "none" }),
            ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
            ("unwind_info", "false"),
        ] {
            flags.set(name, value).map_err(unsupported)?;
        }
        let isa = cranelift_native::builder().map_err(unsupported)?.finish(settings::Flags::new(flags));
        let context = Mutex::new((cranelift_codegen::Context::new(), FunctionBuilderContext::new()));
        Ok(Self { isa: isa.map_err(unsupported)?, context })
    }

    /// Builds a function with `build`, which starts in the entry block, and compiles it.
    pub(super) fn assemble<T>(
        &self,
        signature: Signature,
        build: impl FnOnce(&mut FunctionBuilder<'_>, &[ir::Value]) -> T,
    ) -> Result<(Assembled, T), CompileError> {
        let (isa, (context, scratch)) = (&self.isa, &mut *self.context.lock());
        context.clear();
        context.func.signature = signature;
        let mut builder = FunctionBuilder::new(&mut context.func, scratch);
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        let parameters = builder.block_params(entry).to_vec();
        let built = build(&mut builder, &parameters);
        builder.seal_all_blocks();
        builder.finalize(isa.frontend_config());
        let code = context
            .compile(&**isa, &mut ControlPlane::default())
            .map_err(|error| unsupported(error.inner))?;
        if !code.buffer.relocs().is_empty() {
            return Err(CompileError::Unsupported(
                "this processor lacks an instruction that the method needs".to_owned(),
            ));
        }
        let marked = |mark| -> Vec<usize> {
            code.buffer
                .traps()
                .iter()
                .filter(|trap| trap.code == mark)
                .map(|trap| trap.offset as usize)
                .collect()
        };
        let bytes = code.code_buffer().to_vec();
        Ok((Assembled::new(bytes, &marked(heap::RAW_FAULT), &marked(deoptimize::FAULT_CHECK)), built))
    }
}

pub(crate) struct Backend {
    /// By [`Level`].
    pub(super) assemblers: [Assembler; 2],
    /// `(thread)`: calls the helper in the thread's first [scratch](crate::ThreadOffsets::scratch) word with the rest, and
    /// leaves its two results there. It changes no register and needs but one, so a slow path costs its fast path nothing.
    pub(super) trampoline: MachineCode,
}

impl Backend {
    pub(crate) fn new(cache: &CodeCache, scratch: i32) -> Result<Self, CompileError> {
        let assemblers = [Assembler::new(Level::Quick)?, Assembler::new(Level::Full)?];
        let (code, ()) = assemblers[Level::Full as usize].assemble(
            signature(CallConv::PreserveAll, 1, 0),
            |b, parameters| {
                let (thread, flags, words) = (parameters[0], MemFlagsData::trusted(), (scratch..).step_by(8));
                let load = |offset| b.ins().load(WORD, flags, thread, offset);
                let mut arguments: Vec<_> = words.clone().take(1 + SLOW_ARGUMENTS).map(load).collect();
                let helper = std::mem::replace(&mut arguments[0], thread);
                let helper_type = b.import_signature(signature(CallConv::SystemV, arguments.len(), 2));
                let call = b.ins().call_indirect(helper_type, helper, &arguments);
                for (offset, result) in words.zip(b.inst_results(call).to_vec()) {
                    b.ins().store(flags, result, thread, offset);
                }
                b.ins().return_(&[]);
            },
        )?;
        Ok(Self { assemblers, trampoline: cache.install(&code)? })
    }
}
