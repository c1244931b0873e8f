/* Arrays, strings and direct buffers. */

#include "natives.h"

#include <sched.h>

#define ARRAYS(Type, type, upper, lower, value) { \
    type##Array array = JNI(New##Type##Array, 4); \
    type read[4], written[] = {value, value}; \
    JNI(Set##Type##ArrayRegion, array, 1, 2, written); \
    type *elements = JNI(Get##Type##ArrayElements, array, NULL); \
    collect(env); \
    CHECK(elements[0] == 0 && elements[1] == value && elements[2] == value && elements[3] == 0); \
    elements[0] = value; \
    JNI(Release##Type##ArrayElements, array, elements, JNI_COMMIT); \
    elements[1] = 0; \
    JNI(Release##Type##ArrayElements, array, elements, JNI_ABORT); \
    elements = JNI(Get##Type##ArrayElements, array, NULL); \
    elements[2] = 0; \
    JNI(Release##Type##ArrayElements, array, elements, 0); \
    JNI(Get##Type##ArrayRegion, array, 0, 4, read); \
    JNI(Get##Type##ArrayRegion, array, 4, 0, NULL); \
    CHECK(read[0] == value && read[1] == value && read[2] == 0 && read[3] == 0); \
    CHECK(JNI(GetArrayLength, array) == 4 && JNI(IsInstanceOf, array, JNI(FindClass, "[" #upper))); \
}

NATIVE(void, arrays) {
    PRIMITIVES(ARRAYS)
    jobject first = JNI(NewStringUTF, "first");
    jobjectArray array = JNI(NewObjectArray, 3, JNI(FindClass, "java/lang/CharSequence"), first);
    /* Once the array is old, only a write barrier can keep the young string alive. */
    for (int age = 0; age < 16; age++) collect(env);
    jobject second = JNI(NewStringUTF, "second");
    JNI(SetObjectArrayElement, array, 1, second);
    JNI(SetObjectArrayElement, array, 2, NULL);
    JNI(DeleteLocalRef, second);
    collect(env);
    CHECK(JNI(IsSameObject, JNI(GetObjectArrayElement, array, 0), first));
    CHECK(JNI(GetStringLength, JNI(GetObjectArrayElement, array, 1)) == 6);
    CHECK(JNI(GetObjectArrayElement, array, 2) == NULL);
}

/* Holds two critical arrays for long enough that another thread asks for a collection. */
NATIVE(void, increment, jintArray counts, jintArray others) {
    jsize length = JNI(GetArrayLength, counts);
    volatile jint *outer = JNI(GetPrimitiveArrayCritical, counts, NULL);
    volatile jint *inner = JNI(GetPrimitiveArrayCritical, others, NULL);
    for (int i = 0; i < length; i++) inner[i] += i;
    JNI(ReleasePrimitiveArrayCritical, others, (void *) inner, 0);
    for (int i = 0; i < 500 * length; i++) outer[i % length]++;
    JNI(ReleasePrimitiveArrayCritical, counts, (void *) outer, 0);
}

/* Holds a critical array and sets its first element. It then says so in one flag, and waits for another. */
NATIVE(void, hold, jintArray array, jobject buffer) {
    volatile char *flags = JNI(GetDirectBufferAddress, buffer);
    volatile jint *elements = JNI(GetPrimitiveArrayCritical, array, NULL);
    elements[0] = 1;
    __atomic_store_n(&flags[0], 1, __ATOMIC_RELEASE);
    while (!__atomic_load_n(&flags[1], __ATOMIC_ACQUIRE)) sched_yield();
    elements[1] = 2;
    JNI(ReleasePrimitiveArrayCritical, array, (void *) elements, 0);
}

NATIVE(jstring, strings, jstring text) {
    const char *modified = "a\xc0\x80\xc3\xa9\xe2\x82\xac\xed\xa0\xb4\xed\xb4\x9e";
    const jchar units[] = {'a', 0, 0xe9, 0x20ac, 0xd834, 0xdd1e};
    CHECK(JNI(GetStringLength, text) == 6 && JNI(GetStringUTFLength, text) == (jsize) strlen(modified));
    jboolean is_copy = JNI_FALSE;
    const char *bytes = JNI(GetStringUTFChars, text, &is_copy);
    const jchar *chars = JNI(GetStringChars, JNI(NewStringUTF, modified), NULL);
    collect(env);
    CHECK(is_copy && strcmp(bytes, modified) == 0 && memcmp(chars, units, sizeof units) == 0);
    JNI(ReleaseStringUTFChars, text, bytes);
    JNI(ReleaseStringChars, text, chars);

    chars = JNI(GetStringCritical, text, NULL);
    int equal = memcmp(chars, units, sizeof units) == 0;
    JNI(ReleaseStringCritical, text, chars);
    jchar some_units[2];
    char some_bytes[] = "########";
    JNI(GetStringRegion, text, 2, 2, some_units);
    JNI(GetStringUTFRegion, text, 1, 2, some_bytes);
    CHECK(equal && some_units[0] == 0xe9 && some_units[1] == 0x20ac && strcmp(some_bytes, "\xc0\x80\xc3\xa9") == 0);
    JNI(GetStringRegion, JNI(NewStringUTF, "ab\xc3\xa9"), 1, 2, some_units);
    CHECK(some_units[0] == 'b' && some_units[1] == 0xe9);
    /* Bytes that are not modified UTF-8 give some string. */
    CHECK(JNI(NewStringUTF, "\xff\xf0\x9d\x84\x9e\x80\xe2") != NULL);
    CHECK(JNI(NewStringUTF, NULL) == NULL && JNI(GetStringLength, JNI(NewString, NULL, 0)) == 0);
    return JNI(NewString, units + 1, 4);
}

NATIVE(jobject, buffers, jobject direct, jobject heap) {
    CHECK(JNI(GetDirectBufferAddress, heap) == NULL && JNI(GetDirectBufferCapacity, heap) == -1);
    CHECK(JNI(GetDirectBufferCapacity, direct) == 16);
    char *memory = JNI(GetDirectBufferAddress, direct);
    memory[3] = 42;
    return JNI(NewDirectByteBuffer, memory + 2, 5);
}
