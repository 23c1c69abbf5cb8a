// The runtime can be linked or included. With LEFTINV_COMPILED, which the CMake target defines,
// programs see only its declarations and link to it. Without, each header includes its own bodies.
#pragma once

// The debug mode of libstdc++ changes the layout of containers, so a file in that mode cannot call
// the compiled runtime.
#if defined(_GLIBCXX_DEBUG) && !defined(LEFTINV_RUNTIME_SOURCE)
#undef LEFTINV_COMPILED
#endif

// Marks a definition that is not a template: inline in a header, and exported by the compiled
// runtime.
#ifdef LEFTINV_RUNTIME_SOURCE
#define LEFTINV_BODY
#else
#define LEFTINV_BODY inline
#endif

// For code that runs once, while a model is made. Inlining it would only cost compile time.
#define LEFTINV_SETUP [[gnu::cold, gnu::noinline]]
