/* What the files of the test library share. Its Java side is subjects/Natives.java. */

#include <jni.h>
#include <stdio.h>
#include <string.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define NATIVE(type, name, ...) \
    JNIEXPORT type JNICALL Java_Natives_##name(JNIEnv *env, jclass natives __VA_OPT__(,) __VA_ARGS__)

/* Ends the process unless the condition holds and no exception is pending. */
#define CHECK(condition) check(env, (condition), __FILE__, __LINE__, #condition)
void check(JNIEnv *env, int holds, const char *file, int line, const char *text);

/* Makes the collector move objects. */
void collect(JNIEnv *env);

/* Each primitive type: its names in functions, C, descriptors and jvalue, and a value that fills it. */
#define PRIMITIVES(each) \
    each(Boolean, jboolean, Z, z, JNI_TRUE) \
    each(Byte, jbyte, B, b, -100) \
    each(Char, jchar, C, c, 0xfedc) \
    each(Short, jshort, S, s, -30000) \
    each(Int, jint, I, i, -2000000000) \
    each(Long, jlong, J, j, -0x123456789abcdefL) \
    each(Float, jfloat, F, f, -1.25e30f) \
    each(Double, jdouble, D, d, 1.1e300)
