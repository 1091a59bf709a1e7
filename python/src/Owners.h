#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

#include <memory>

namespace sluice::python {
  namespace nb = nanobind;

  /// Before 3.14, Python ends a thread that wants the GIL during its shutdown by unwinding it, which in a destructor
  /// would abort the process. Such a thread sleeps instead.
  template <class Call>
  void or_sleep_at_exit(Call call) noexcept {
    try {
      call();
    } catch (...) {
      while (true) ::pause();
    }
  }

  /// The same around a call of Python code, which may give up the GIL. Any other exception passes.
  template <class Call>
  auto call_python(Call call) {
    try {
      return call();
    } catch (abi::__forced_unwind const&) {
      while (true) ::pause();
    }
  }

  class GilRelease {
   public:
    GilRelease() : state_(PyEval_SaveThread()) {}
    ~GilRelease() {
      or_sleep_at_exit([&] { PyEval_RestoreThread(state_); });
    }
    GilRelease(GilRelease const&) = delete;
    GilRelease& operator=(GilRelease const&) = delete;

   private:
    PyThreadState* state_;
  };

  /// Lets go of something of Python's, from any thread; once the interpreter has ended, it is left alone.
  template <class Release>
  void release_with_gil(Release release) noexcept {
    if (!nb::is_alive() || !Py_IsInitialized()) return;
    or_sleep_at_exit([&] {
      auto const gil = PyGILState_Ensure();
      {
        nb::error_scope const pending;
        release();
      }
      PyGILState_Release(gil);
    });
  }

  /// Keeps a Python object alive for C++, where any thread may let go of it.
  inline std::shared_ptr<PyObject> keep_alive(nb::handle object) {
    return {object.inc_ref().ptr(), [](PyObject* kept) { release_with_gil([&] { Py_DECREF(kept); }); }};
  }
}  // namespace sluice::python
