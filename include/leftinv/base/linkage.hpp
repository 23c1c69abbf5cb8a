// The runtime has one text and two routes. With LEFTINV_COMPILED, which the CMake target defines,
// programs see its declarations and link to it. Without, each declaring header includes its bodies.
#pragma once

// A file in the debug mode of libstdc++ has other containers than the runtime may have.
#if defined(_GLIBCXX_DEBUG) && !defined(LEFTINV_RUNTIME_SOURCE)
#undef LEFTINV_COMPILED
#endif

// Before the body of a function that is not a template.
#ifdef LEFTINV_RUNTIME_SOURCE
#define LEFTINV_BODY
#else
#define LEFTINV_BODY inline
#endif

// For code that runs once, while a model is made. Inlining it would only cost compile time.
#define LEFTINV_SETUP [[gnu::cold, gnu::noinline]]
