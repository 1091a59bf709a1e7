#pragma once

#include <arrow/type_fwd.h>
#include <sys/types.h>

#include <nlohmann/json.hpp>

#include "HeterogeneousCore/Utilities/interface/FileDescriptor.h"

namespace sluice::io {
  /// A process that runs the Python package's `_root.py`, which describes the messages.
  class Uproot {
   public:
    /// The process gets `output`, if there is one, as its descriptor 3.
    explicit Uproot(int output = -1);
    Uproot(Uproot const&) = delete;
    Uproot& operator=(Uproot const&) = delete;
    ~Uproot();

    /// False once it has died, and in a copy of the process that started it.
    bool is_usable() const;

    void send(nlohmann::json request, arrow::BufferVector const& buffers = {});

    /// Throws the error that the answer may be. `buffers` gets those that come with it.
    nlohmann::json receive(arrow::BufferVector* buffers = nullptr);

   private:
    void send_buffer(void const* data, std::size_t size);
    std::shared_ptr<arrow::Buffer> receive_buffer();
    void receive_bytes(void* data, std::size_t size);
    [[noreturn]] void fail();

    FileDescriptor socket_;
    pid_t parent_ = ::getpid();
    pid_t child_ = 0;
  };
}  // namespace sluice::io
