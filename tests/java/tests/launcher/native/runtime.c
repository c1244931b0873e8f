/* References, classes, exceptions, monitors, registration and threads. */

#include <pthread.h>
#include <stdlib.h>

#include "natives.h"

static JavaVM *machine;
static jclass natives_class;

void check(JNIEnv *env, int holds, const char *file, int line, const char *text) {
    if (holds && !JNI(ExceptionCheck)) return;
    fprintf(stderr, "%s:%d: %s\n", file, line, text);
    JNI(ExceptionDescribe);
    exit(2);
}

void collect(JNIEnv *env) {
    JNI(CallStaticVoidMethod, natives_class, JNI(GetStaticMethodID, natives_class, "collect", "()V"));
}

static jint registered(JNIEnv *env, jclass natives) { return 42; }

#if defined JNI_VERSION_24
#define NEWEST_VERSION JNI_VERSION_24
#elif defined JNI_VERSION_21
#define NEWEST_VERSION JNI_VERSION_21
#else
#define NEWEST_VERSION JNI_VERSION_10
#endif

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved) {
    JNIEnv *env;
    if ((*vm)->GetEnv(vm, (void **) &env, 0x7fff) != JNI_EVERSION) return JNI_ERR;
    if ((*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8) != JNI_OK) return JNI_ERR;
    CHECK(JNI(GetJavaVM, &machine) == JNI_OK && machine == vm && JNI(GetVersion) == NEWEST_VERSION);
#ifdef JNI_VERSION_21
    CHECK(!JNI(IsVirtualThread, NULL) && !JNI(IsVirtualThread, JNI(NewStringUTF, "no thread")));
#endif
#ifdef JNI_VERSION_24
    CHECK(JNI(GetStringUTFLengthAsLong, JNI(NewStringUTF, "\303\251")) == 2);
#endif
    natives_class = JNI(NewGlobalRef, JNI(FindClass, "Natives"));
    JNINativeMethod method = {"registered", "()I", (void *) registered};
    CHECK(JNI(RegisterNatives, natives_class, &method, 1) == JNI_OK);
    return JNI_VERSION_10;
}

NATIVE(void, unregister) { CHECK(JNI(UnregisterNatives, natives) == JNI_OK); }

static void collect_fully(JNIEnv *env) {
    jclass system = JNI(FindClass, "java/lang/System");
    JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
}

NATIVE(void, references) {
    CHECK(JNI(EnsureLocalCapacity, 100) == JNI_OK && JNI(PushLocalFrame, 4) == JNI_OK);
    jobject local = JNI(NewStringUTF, "held"), global = JNI(NewGlobalRef, local);
    jweak weak = JNI(NewWeakGlobalRef, local), dropped = JNI(NewWeakGlobalRef, JNI(NewStringUTF, "dropped"));
    CHECK(JNI(GetObjectRefType, local) == JNILocalRefType && JNI(GetObjectRefType, global) == JNIGlobalRefType);
    CHECK(JNI(GetObjectRefType, weak) == JNIWeakGlobalRefType && JNI(GetObjectRefType, NULL) == JNIInvalidRefType);
    JNI(DeleteLocalRef, local);
    jobject result = JNI(PopLocalFrame, JNI(NewStringUTF, "result"));
    collect_fully(env);
    CHECK(JNI(GetStringLength, result) == 6 && JNI(GetStringLength, weak) == 4 && JNI(IsSameObject, weak, global));
    CHECK(JNI(IsSameObject, dropped, NULL) && JNI(NewLocalRef, dropped) == NULL && JNI(NewGlobalRef, dropped) == NULL);

    local = JNI(NewLocalRef, weak);
    JNI(DeleteGlobalRef, global);
    collect_fully(env);
    CHECK(!JNI(IsSameObject, weak, NULL));
    JNI(DeleteLocalRef, local);
    collect_fully(env);
    CHECK(JNI(IsSameObject, weak, NULL));
    JNI(DeleteWeakGlobalRef, weak);
    JNI(DeleteWeakGlobalRef, dropped);
}

/* Walks as a list traversal does, so that the deleted reference is never the newest. */
/* Replaces a reference by a new one, for as long as that takes the place of one that was deleted. */
NATIVE(jint, churn, jint count) {
    jobject current = JNI(NewLocalRef, natives), deleted = NULL;
    jint steps = 0;
    for (; steps < count && current != NULL; steps++) {
        jobject next = JNI(NewLocalRef, current);
        if (deleted != NULL && next != deleted) break;
        JNI(DeleteLocalRef, current);
        deleted = current;
        current = next;
    }
    return steps;
}

/* Holds references to new arrays while collections move them, and counts those that still have their length. */
NATIVE(jint, hoard, jint count) {
    jobject *held = calloc(count, sizeof(jobject));
    for (jint i = 0; i < count; i++) held[i] = i < 5000 ? JNI(NewByteArray, i) : JNI(NewLocalRef, held[i % 5000]);
    for (int i = 0; i < 20; i++) JNI(DeleteLocalRef, JNI(NewByteArray, 1 << 20));
    jint right = 0;
    for (jint i = 0; i < count; i++) right += JNI(GetArrayLength, held[i]) == i % 5000;
    free(held);
    return right;
}

static jobject call_getter(JNIEnv *env, jobject object, const char *name, const char *signature) {
    return JNI(CallObjectMethod, object, JNI(GetMethodID, JNI(GetObjectClass, object), name, signature));
}

NATIVE(jclass, classes, jbyteArray defined) {
    jclass base = JNI(FindClass, "Natives$Base"), derived = JNI(FindClass, "Natives$Derived");
    jclass named = JNI(FindClass, "Natives$Named"), object = JNI(FindClass, "java/lang/Object");
    CHECK(JNI(IsSameObject, JNI(GetSuperclass, derived), base));
    CHECK(JNI(GetSuperclass, named) == NULL && JNI(GetSuperclass, object) == NULL);
    CHECK(JNI(IsAssignableFrom, derived, named) && !JNI(IsAssignableFrom, base, derived));
    CHECK(JNI(IsInstanceOf, NULL, base) && !JNI(IsInstanceOf, defined, base));
    CHECK(JNI(IsSameObject, JNI(GetModule, base), call_getter(env, base, "getModule", "()Ljava/lang/Module;")));
    jobject loader = call_getter(env, natives, "getClassLoader", "()Ljava/lang/ClassLoader;");
    jbyte *bytes = JNI(GetByteArrayElements, defined, NULL);
    jclass class = JNI(DefineClass, "Natives$Defined", loader, bytes, JNI(GetArrayLength, defined));
    JNI(ReleaseByteArrayElements, defined, bytes, JNI_ABORT);
    return class;
}

NATIVE(void, exceptions, jint which) {
    jclass arithmetic = JNI(FindClass, "java/lang/ArithmeticException");
    jstring text = JNI(NewStringUTF, "text");
    jobjectArray strings = JNI(NewObjectArray, 1, JNI(GetObjectClass, text), NULL);
    jint numbers[4];
    jchar units[8];
    switch (which) {
    case 0: JNI(ThrowNew, arithmetic, "thrown by C"); break;
    case 1: JNI(ThrowNew, arithmetic, NULL); break;
    case 2:
        JNI(CallStaticVoidMethod, natives, JNI(GetStaticMethodID, natives, "fail", "(Ljava/lang/String;)V"), text);
        jthrowable thrown = JNI(ExceptionOccurred);
        JNI(ExceptionClear);
        CHECK(thrown != NULL && JNI(ExceptionOccurred) == NULL);
        collect(env);
        JNI(Throw, thrown);
        JNI(DeleteLocalRef, thrown);
        break;
    case 3:
        JNI(ThrowNew, arithmetic, "described");
        JNI(ExceptionDescribe);
        break;
    case 4: JNI(FindClass, "no/Such"); break;
    case 5: JNI(GetMethodID, natives, "collect", "()V"); break;
    case 6: JNI(GetFieldID, natives, "garbage", "I"); break;
    case 7: JNI(GetIntArrayRegion, JNI(NewIntArray, 2), 1, 2, numbers); break;
    case 8: JNI(GetObjectArrayElement, strings, -1); break;
    case 9: JNI(SetObjectArrayElement, strings, 0, natives); break;
    case 10: JNI(GetStringRegion, text, 2, 3, units); break;
    case 11: JNI(NewIntArray, -1); break;
    case 12: JNI(AllocObject, JNI(FindClass, "Natives$Named")); break;
    case 13: JNI(RegisterNatives, natives, &(JNINativeMethod){"collect", "()V", (void *) registered}, 1); break;
    case 14: JNI(MonitorExit, text); break;
    }
}

static jboolean holds(JNIEnv *env, jobject lock) {
    jclass thread = JNI(FindClass, "java/lang/Thread");
    return JNI(CallStaticBooleanMethod, thread, JNI(GetStaticMethodID, thread, "holdsLock", "(Ljava/lang/Object;)Z"), lock);
}

NATIVE(jboolean, monitors, jobject lock) {
    CHECK(JNI(MonitorEnter, lock) == JNI_OK && JNI(MonitorEnter, lock) == JNI_OK);
    collect(env);
    CHECK(JNI(MonitorExit, lock) == JNI_OK && holds(env, lock) && JNI(MonitorExit, lock) == JNI_OK);
    return holds(env, natives);
}

/* Attaches, and returns a global reference to what Java says of the thread. */
static void *visit(void *daemon) {
    JNIEnv *env, *again;
    JavaVMAttachArgs how = {JNI_VERSION_1_8, "visitor", NULL};
    if ((*machine)->GetEnv(machine, (void **) &env, JNI_VERSION_1_8) != JNI_EDETACHED) return NULL;
    jint attached = *(jboolean *) daemon ? (*machine)->AttachCurrentThreadAsDaemon(machine, (void **) &env, &how)
                                         : (*machine)->AttachCurrentThread(machine, (void **) &env, &how);
    if (attached != JNI_OK) return NULL;
    CHECK((*machine)->AttachCurrentThread(machine, (void **) &again, NULL) == JNI_OK && again == env);
    jclass natives = JNI(FindClass, "Natives");
    jmethodID where = JNI(GetStaticMethodID, natives, "whereAmI", "()Ljava/lang/String;");
    jobject answer = JNI(NewGlobalRef, JNI(CallStaticObjectMethod, natives, where));
    /* Detaching releases this, or the thread that waits for this one would hang on it. */
    JNI(MonitorEnter, answer);
    if ((*machine)->DetachCurrentThread(machine) != JNI_OK) return NULL;
    return (*machine)->GetEnv(machine, (void **) &env, JNI_VERSION_1_8) == JNI_EDETACHED ? answer : NULL;
}

NATIVE(jstring, attach, jboolean daemon) {
    pthread_t thread;
    void *answer;
    CHECK(pthread_create(&thread, NULL, visit, &daemon) == 0 && pthread_join(thread, &answer) == 0);
    CHECK(JNI(MonitorEnter, answer) == JNI_OK && JNI(MonitorExit, answer) == JNI_OK);
    CHECK((*machine)->DetachCurrentThread(machine) == JNI_ERR);
    return answer;
}

NATIVE(void, misuse, jstring how) {
    const char *mistake = JNI(GetStringUTFChars, how, NULL);
    if (strcmp(mistake, "unreleased") == 0) JNI(GetPrimitiveArrayCritical, JNI(NewIntArray, 1), NULL);
    if (strcmp(mistake, "notArray") == 0) JNI(GetArrayLength, how);
    if (strcmp(mistake, "notString") == 0) JNI(GetStringLength, natives);
    if (strcmp(mistake, "notClass") == 0) JNI(GetSuperclass, how);
    if (strcmp(mistake, "fatal") == 0 && (*machine)->DestroyJavaVM(machine) == JNI_ERR) {
        JNI(FatalError, "the library gave up");
    }
}
