/* Fields and calls of every type, in every form. */

#include "natives.h"

/* Defines a variadic function that makes a call with a va_list. */
#define LISTED(type, name, call) \
    static type name(JNIEnv *env, jobject object, jclass class, jmethodID method, ...) { \
        va_list list; \
        va_start(list, method); \
        type result = call; \
        va_end(list); \
        return result; \
    }

#define MEMBERS(Type, type, upper, lower, signature, equal) \
    LISTED(type, virtual_##lower, JNI(Call##Type##MethodV, object, method, list)) \
    LISTED(type, nonvirtual_##lower, JNI(CallNonvirtual##Type##MethodV, object, class, method, list)) \
    LISTED(type, static_##lower, JNI(CallStatic##Type##MethodV, class, method, list)) \
    static void members_##lower(JNIEnv *env, jobject base, jobject derived, type value) { \
        jclass class = JNI(GetObjectClass, base), subclass = JNI(GetObjectClass, derived); \
        jvalue array[] = {{.lower = value}}; \
        jfieldID field = JNI(GetFieldID, subclass, #lower, signature); \
        jfieldID shared = JNI(GetStaticFieldID, subclass, #upper, signature); \
        JNI(Set##Type##Field, base, field, value); \
        JNI(SetStatic##Type##Field, subclass, shared, value); \
        collect(env); \
        CHECK(equal(JNI(Get##Type##Field, base, field), value)); \
        CHECK(equal(JNI(Get##Type##Field, derived, field), 0)); \
        CHECK(equal(JNI(GetStatic##Type##Field, class, shared), value)); \
        jmethodID method = JNI(GetMethodID, class, #lower, "(" signature ")" signature); \
        CHECK(equal(JNI(Call##Type##Method, base, method, value), value)); \
        CHECK(equal(JNI(Call##Type##MethodA, base, method, array), value)); \
        CHECK(equal(virtual_##lower(env, base, class, method, value), value)); \
        CHECK(equal(JNI(Call##Type##Method, derived, method, value), 0)); \
        CHECK(equal(JNI(CallNonvirtual##Type##Method, derived, class, method, value), value)); \
        CHECK(equal(JNI(CallNonvirtual##Type##MethodA, derived, class, method, array), value)); \
        CHECK(equal(nonvirtual_##lower(env, derived, class, method, value), value)); \
        method = JNI(GetStaticMethodID, subclass, #upper, "(" signature ")" signature); \
        CHECK(equal(JNI(CallStatic##Type##Method, class, method, value), value)); \
        CHECK(equal(JNI(CallStatic##Type##MethodA, class, method, array), value)); \
        CHECK(equal(static_##lower(env, NULL, class, method, value), value)); \
    }

#define EQUAL(a, b) ((a) == (b))
#define SAME(a, b) JNI(IsSameObject, a, b)
#define DEFINE(Type, type, upper, lower, value) MEMBERS(Type, type, upper, lower, #upper, EQUAL)
PRIMITIVES(DEFINE)
MEMBERS(Object, jobject, L, l, "Ljava/lang/Object;", SAME)

LISTED(int, virtual_v, (JNI(CallVoidMethodV, object, method, list), 0))
LISTED(int, nonvirtual_v, (JNI(CallNonvirtualVoidMethodV, object, class, method, list), 0))
LISTED(int, static_v, (JNI(CallStaticVoidMethodV, class, method, list), 0))
LISTED(jobject, construct, JNI(NewObjectV, class, method, list))

/* Each call adds a bit of its own to Base.I. */
static void void_calls(JNIEnv *env, jobject base, jobject derived, jclass class) {
    jfieldID sum = JNI(GetStaticFieldID, class, "I", "I");
    jmethodID method = JNI(GetMethodID, class, "v", "(I)V"), shared = JNI(GetStaticMethodID, class, "V", "(I)V");
    JNI(SetStaticIntField, class, sum, 0);
    JNI(CallVoidMethod, base, method, 1);
    JNI(CallVoidMethodA, base, method, &(jvalue){.i = 2});
    virtual_v(env, base, class, method, 4);
    JNI(CallNonvirtualVoidMethod, derived, class, method, 8);
    JNI(CallNonvirtualVoidMethodA, derived, class, method, &(jvalue){.i = 16});
    nonvirtual_v(env, derived, class, method, 32);
    JNI(CallStaticVoidMethod, class, shared, 64);
    JNI(CallStaticVoidMethodA, class, shared, &(jvalue){.i = 128});
    static_v(env, NULL, class, shared, 256);
    JNI(CallVoidMethod, derived, method, 512);
    CHECK(JNI(GetStaticIntField, class, sum) == 511);
}

static int reads(JNIEnv *env, jstring string, const char *expected) {
    const char *text = JNI(GetStringUTFChars, string, NULL);
    int equal = strcmp(text, expected) == 0;
    JNI(ReleaseStringUTFChars, string, text);
    return equal;
}

static void constructors(JNIEnv *env, jclass class) {
    jmethodID constructor = JNI(GetMethodID, class, "<init>", "(ID)V");
    jfieldID made = JNI(GetFieldID, class, "made", "Ljava/lang/String;");
    jvalue array[] = {{.i = 3}, {.d = 4.5}};
    CHECK(reads(env, JNI(GetObjectField, JNI(NewObject, class, constructor, 1, 2.5), made), "1 2.5"));
    CHECK(reads(env, JNI(GetObjectField, JNI(NewObjectA, class, constructor, array), made), "3 4.5"));
    CHECK(reads(env, JNI(GetObjectField, construct(env, NULL, class, constructor, 5, 6.5), made), "5 6.5"));
    CHECK(JNI(GetObjectField, JNI(AllocObject, class), made) == NULL);
}

NATIVE(void, members, jobject base, jobject derived) {
    jclass class = JNI(GetObjectClass, base), named = JNI(FindClass, "Natives$Named");
#define RUN(Type, type, upper, lower, value) members_##lower(env, base, derived, value);
    PRIMITIVES(RUN)
    members_l(env, base, derived, JNI(NewStringUTF, "young"));
    void_calls(env, base, derived, class);
    constructors(env, class);
    CHECK(reads(env, JNI(CallObjectMethod, derived, JNI(GetMethodID, named, "name", "()Ljava/lang/String;")), "default"));
    CHECK(reads(env, JNI(CallObjectMethod, derived, JNI(GetMethodID, class, "name", "()Ljava/lang/String;")), "default"));
}

JNIEXPORT jstring JNICALL Java_Natives_spill(JNIEnv *env, jobject this, jint a, jfloat b, jlong c, jdouble d,
        jbyte e, jfloat f, jshort g, jdouble h, jchar i, jfloat j, jboolean k, jdouble l, jobject m, jfloat n,
        jint o, jdouble p, jlong q, jfloat r, jobject s, jdouble t) {
    collect(env);
    jclass class = JNI(GetObjectClass, this);
    const char *signature = "(IFJDBFSDCFZDLjava/lang/Object;FIDJFLjava/lang/Object;D)Ljava/lang/String;";
    jmethodID list = JNI(GetStaticMethodID, class, "list", signature);
    return JNI(CallStaticObjectMethod, class, list, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t);
}

/* These two leave more in the register than their Java types hold. */
NATIVE(jint, narrow__I, jint wide) { return wide; }
NATIVE(jlong, narrow__J, jlong wide) { return wide; }
NATIVE(jfloat, half_1_000e9, jdouble whole) { return whole / 2; }

NATIVE(jobject, reflect, jobject member, jboolean is_field) {
    jclass class = JNI(FindClass, "Natives$Base");
    if (is_field) return JNI(ToReflectedField, class, JNI(FromReflectedField, member), JNI_FALSE);
    return JNI(ToReflectedMethod, class, JNI(FromReflectedMethod, member), JNI_FALSE);
}
