//! The imports that the machine does not implement. Each throws an exception that names it.
//!
//! Nearly all back a Java method that has a built-in, or serve `libverify`, which is never loaded. The rest belong to
//! class data sharing and the JMX agent, which cannot be turned on.

use crate::jni::Env;

/// Throws, and returns null or zero to C.
pub fn refuse(function: &str) -> usize {
    let Some(env) = Env::current() else {
        // Only a thread of a library's own can get here, and it has no way to receive an exception.
        crate::stderr::tell!("warning: gclab does not support {function}");
        return 0;
    };
    env.run(|t| {
        let caller = t.stack.activations().next().map(|frame| format!(", which '{}' needs", frame.method));
        Err::<(), _>(crate::natives::refuse(t, &format!("{function}{}", caller.unwrap_or_default())))
    });
    0
}

macro_rules! unsupported {
    ($($function:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $function() -> usize {
            refuse(stringify!($function))
        }
    )*};
}

unsupported! {
    JVM_AddModuleExports JVM_AddModuleExportsToAll JVM_AddModuleExportsToAllUnnamed JVM_AddReadsModule
    JVM_AreNestMates JVM_ArrayCopy JVM_AssertionStatusDirectives JVM_BeforeHalt JVM_CallStackWalk
    JVM_ConstantPoolGetClassAt JVM_ConstantPoolGetClassAtIfLoaded JVM_ConstantPoolGetClassRefIndexAt
    JVM_ConstantPoolGetDoubleAt JVM_ConstantPoolGetFieldAt JVM_ConstantPoolGetFieldAtIfLoaded
    JVM_ConstantPoolGetFloatAt JVM_ConstantPoolGetIntAt JVM_ConstantPoolGetLongAt JVM_ConstantPoolGetMemberRefInfoAt
    JVM_ConstantPoolGetMethodAt JVM_ConstantPoolGetMethodAtIfLoaded JVM_ConstantPoolGetNameAndTypeRefIndexAt
    JVM_ConstantPoolGetNameAndTypeRefInfoAt JVM_ConstantPoolGetSize JVM_ConstantPoolGetStringAt
    JVM_ConstantPoolGetTagAt JVM_ConstantPoolGetUTF8At JVM_CreateThreadSnapshot JVM_CurrentCarrierThread
    JVM_CurrentThread JVM_CurrentTimeMillis JVM_DefineArchivedModules JVM_DefineClassWithSource JVM_DefineModule
    JVM_DesiredAssertionStatus JVM_DumpClassListToFile JVM_DumpDynamicArchive JVM_DumpThreads
    JVM_EnsureMaterializedForStackWalk_func JVM_ExpandStackFrameInfo JVM_FillInStackTrace
    JVM_FindClassFromBootLoader JVM_FindClassFromCaller JVM_FindClassFromClass JVM_FindLoadedClass
    JVM_FindPrimitiveClass JVM_FindScopedValueBindings JVM_FreeMemory JVM_GC JVM_GetAllThreads
    JVM_GetAndClearReferencePendingList JVM_GetArrayElement JVM_GetArrayLength JVM_GetCDSConfigStatus
    JVM_GetCPClassNameUTF JVM_GetCPFieldClassNameUTF JVM_GetCPFieldModifiers JVM_GetCPFieldSignatureUTF
    JVM_GetCPMethodClassNameUTF JVM_GetCPMethodModifiers JVM_GetCPMethodNameUTF JVM_GetCPMethodSignatureUTF
    JVM_GetCallerClass JVM_GetClassAccessFlags JVM_GetClassAnnotations JVM_GetClassCPEntriesCount
    JVM_GetClassCPTypes JVM_GetClassConstantPool JVM_GetClassContext JVM_GetClassDeclaredConstructors
    JVM_GetClassDeclaredFields JVM_GetClassDeclaredMethods JVM_GetClassFieldsCount JVM_GetClassFileVersion
    JVM_GetClassInterfaces JVM_GetClassMethodsCount JVM_GetClassModifiers JVM_GetClassNameUTF JVM_GetClassSignature
    JVM_GetClassSigners JVM_GetClassTypeAnnotations JVM_GetDeclaredClasses JVM_GetDeclaringClass
    JVM_GetEnclosingMethodInfo JVM_GetExtendedNPEMessage JVM_GetFieldIxModifiers JVM_GetFieldTypeAnnotations
    JVM_GetInheritedAccessControlContext JVM_GetMethodIxArgsSize JVM_GetMethodIxByteCode
    JVM_GetMethodIxByteCodeLength JVM_GetMethodIxExceptionIndexes JVM_GetMethodIxExceptionTableEntry
    JVM_GetMethodIxExceptionTableLength JVM_GetMethodIxExceptionsCount JVM_GetMethodIxLocalsCount
    JVM_GetMethodIxMaxStack JVM_GetMethodIxModifiers JVM_GetMethodIxNameUTF JVM_GetMethodIxSignatureUTF
    JVM_GetMethodParameters JVM_GetMethodTypeAnnotations JVM_GetNanoTimeAdjustment JVM_GetNestHost
    JVM_GetNestMembers JVM_GetNextThreadIdOffset JVM_GetPermittedSubclasses JVM_GetPrimitiveArrayElement
    JVM_GetProtectionDomain JVM_GetRandomSeedForDumping JVM_GetRecordComponents JVM_GetSimpleBinaryName
    JVM_GetStackAccessControlContext JVM_GetStackTrace JVM_GetSystemPackage JVM_GetSystemPackages JVM_Halt
    JVM_HasReferencePendingList JVM_HoldsLock JVM_IHashCode JVM_InitAgentProperties JVM_InitClassName
    JVM_InitStackTraceElement JVM_InitStackTraceElementArray JVM_InitializeFromArchive JVM_InternString
    JVM_Interrupt JVM_InvokeMethod JVM_IsArrayClass JVM_IsCDSDumpingEnabled JVM_IsConstructorIx
    JVM_IsContinuationsSupported JVM_IsDumpingClassList JVM_IsFinalizationEnabled JVM_IsForeignLinkerSupported
    JVM_IsHiddenClass JVM_IsInterface JVM_IsPreviewEnabled JVM_IsPrimitiveClass JVM_IsRecord JVM_IsSameClassPackage
    JVM_IsSharingEnabled JVM_IsThreadAlive JVM_IsVMGeneratedMethodIx JVM_LatestUserDefinedLoader
    JVM_LogLambdaFormInvoker JVM_LookupDefineClass JVM_LookupLambdaProxyClassFromArchive JVM_MaxMemory
    JVM_MaxObjectInspectionAge JVM_MoreStackWalk JVM_NeedsClassInitBarrierForCDS JVM_NewArray
    JVM_NewInstanceFromConstructor JVM_NewMultiArray JVM_PhantomReferenceRefersTo JVM_PrintWarningAtDynamicAgentLoad
    JVM_ReferenceClear JVM_ReferenceRefersTo JVM_RegisterContinuationMethods
    JVM_RegisterLambdaProxyClassForArchiving JVM_ReleaseUTF JVM_ReportFinalizationComplete JVM_ResumeThread
    JVM_ScopedValueCache JVM_SetArrayElement JVM_SetBootLoaderUnnamedModule JVM_SetClassSigners JVM_SetCurrentThread
    JVM_SetNativeThreadName JVM_SetPrimitiveArrayElement JVM_SetScopedValueCache JVM_SetStackWalkContinuation
    JVM_SetThreadPriority JVM_Sleep JVM_SleepNanos JVM_StartThread JVM_StopThread JVM_SupportsCX8 JVM_SuspendThread
    JVM_TakeVirtualThreadListToUnblock JVM_TotalMemory JVM_VirtualThreadDisableSuspend JVM_VirtualThreadEnd
    JVM_VirtualThreadHideFrames JVM_VirtualThreadMount JVM_VirtualThreadPinnedEvent JVM_VirtualThreadStart
    JVM_VirtualThreadUnmount JVM_WaitForReferencePendingList JVM_Yield
}
