#pragma once

#include <string>

#include "HeterogeneousCore/Jit/src/Program.h"
#include "HeterogeneousCore/Jit/src/expression/Value.h"

namespace sluice::detail {
  /// The body of a kernel for one row. Its variables are numbered, so that no name from outside becomes code.
  class Statements {
   public:
    /// These add to the kernel's signature.
    Value load(Column const& input);
    Value take(Column const& parameter);
    void store(Column const& output, Value const& value);

    /// Gives the value a variable, so that its code is short and runs once.
    Value keep(Value value);

    /// `what` follows the row's number in the message.
    void fail_if(std::string const& condition, std::string const& what);

    Program finish();

   private:
    Program program_;
    std::string body_;
    int variables_ = 0;
  };
}  // namespace sluice::detail
