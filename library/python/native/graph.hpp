// Keeps Python's objects alive for as long as a CUDA graph that uses them.
#pragma once

#include "library.hpp"
#include "request.hpp"

namespace tilewright::python {

// For the graph that the stream is capturing into. False if the library could not tie it to that.
bool keep_for_graph(const Library& library, uintptr_t stream, nb::handle kept);

// Lets go of what was kept for graphs that are gone.
void drop_released();

}  // namespace tilewright::python
