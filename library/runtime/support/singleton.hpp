// State that lives as long as the library's code does.
#pragma once

#include <cstdlib>

namespace tilewright {

// True while dlclose() takes the library out of a process that goes on.
bool is_unloading();

// Makes dlclose() leave the library in place, for code that CUDA may call at any later time.
void stay_loaded();

// The one object of its type. Only unloading destroys it: while the process exits, other threads
// and the program's own exit handlers may still call.
template <class State>
State& singleton() {
  static State* const kState = [] {
    std::atexit([] {
      if (is_unloading()) delete kState;
    });
    return new State();
  }();
  return *kState;
}

}  // namespace tilewright
