#pragma once

#include <sys/types.h>

#include <nlohmann/json_fwd.hpp>

#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"
#include "plugins/IO/src/columnar/ColumnarFile.h"

namespace sluice::io {
  /// A process that runs the Python package's `_root.py`, which describes the messages.
  class Uproot {
   public:
    /// Throws a `ConfigError` that says what to install, unless the package has named its interpreter.
    static void require();

    /// The process gets `output`, if there is one, as its descriptor 3.
    explicit Uproot(int output = -1);
    Uproot(Uproot const&) = delete;
    Uproot& operator=(Uproot const&) = delete;
    ~Uproot();

    /// False once it has died, and in a copy of the process that started it.
    bool is_usable() const;

    void send(nlohmann::json const& request);
    void send(Cells const& cells, std::size_t rows);

    /// Throws the error that the answer may be.
    nlohmann::json receive();
    Cells receive(StoredColumn const& column, std::size_t rows);

   private:
    void send_buffer(void const* data, std::size_t size);
    template <class T>
    std::vector<T> receive_buffer();
    void receive_bytes(void* data, std::size_t size);
    [[noreturn]] void fail();

    FileDescriptor socket_;
    pid_t parent_ = ::getpid();
    pid_t child_ = 0;
  };
}  // namespace sluice::io
